"""The sentences of each action, whole, since no rule for building them would hold in another language."""

from typing import NamedTuple

from dsh_tui.messages import Message, Text, msg


class Wording(NamedTuple):
    verb: Message
    question: Message
    proposal: Message
    would: Message
    did: Message
    nothing: Message


def wording(action: str, amount: Text = "") -> Wording:
    match action:
        case "pin":
            return Wording(
                verb=msg("Pin"),
                question=msg("Pin?"),
                proposal=msg("Pin {amount}.", amount=amount),
                would=msg("Would pin {amount}.", amount=amount),
                did=msg("Pinned {amount}.", amount=amount),
                nothing=msg("Nothing to pin."),
            )
        case "unpin":
            return Wording(
                verb=msg("Unpin"),
                question=msg("Unpin?"),
                proposal=msg("Unpin {amount}.", amount=amount),
                would=msg("Would unpin {amount}.", amount=amount),
                did=msg("Unpinned {amount}.", amount=amount),
                nothing=msg("Nothing to unpin."),
            )
        case "archive":
            return Wording(
                verb=msg("Archive"),
                question=msg("Archive?"),
                proposal=msg("Archive {amount}.", amount=amount),
                would=msg("Would archive {amount}.", amount=amount),
                did=msg("Archived {amount}.", amount=amount),
                nothing=msg("Nothing to archive."),
            )
        case "restore":
            return Wording(
                verb=msg("Restore"),
                question=msg("Restore?"),
                proposal=msg("Restore {amount}.", amount=amount),
                would=msg("Would restore {amount}.", amount=amount),
                did=msg("Restored {amount}.", amount=amount),
                nothing=msg("Nothing to restore."),
            )
        case "delete":
            return Wording(
                verb=msg("Delete"),
                question=msg("Delete for good?"),
                proposal=msg("Delete {amount}.", amount=amount),
                would=msg("Would delete {amount} for good.", amount=amount),
                did=msg("Deleted {amount} for good.", amount=amount),
                nothing=msg("Nothing to delete."),
            )
        case "move":
            return Wording(
                verb=msg("Move"),
                question=msg("Move?"),
                proposal=msg("Move {amount}.", amount=amount),
                would=msg("Would move {amount}.", amount=amount),
                did=msg("Moved {amount}.", amount=amount),
                nothing=msg("Nothing to move."),
            )
        case "vacuum":
            return Wording(
                verb=msg("Vacuum"),
                question=msg("Vacuum?"),
                proposal=msg("Vacuum {amount}.", amount=amount),
                would=msg("Would vacuum {amount}.", amount=amount),
                did=msg("Vacuumed {amount}.", amount=amount),
                nothing=msg("Nothing to vacuum."),
            )
        case "repair":
            return Wording(
                verb=msg("Repair"),
                question=msg("Repair?"),
                proposal=msg("Repair {amount}.", amount=amount),
                would=msg("Would repair {amount}.", amount=amount),
                did=msg("Repaired {amount}.", amount=amount),
                nothing=msg("Nothing to repair."),
            )
        case "revert":
            return Wording(
                verb=msg("Put back"),
                question=msg("Put back?"),
                proposal=msg("Put back {amount}.", amount=amount),
                would=msg("Would put back {amount}.", amount=amount),
                did=msg("Put back {amount}.", amount=amount),
                nothing=msg("Nothing to put back."),
            )
        case "purge":
            return Wording(
                verb=msg("Purge"),
                question=msg("Purge for good?"),
                proposal=msg("Purge {amount}.", amount=amount),
                would=msg("Would purge {amount} for good.", amount=amount),
                did=msg("Purged {amount} for good.", amount=amount),
                nothing=msg("Nothing to purge."),
            )
        case "drop-records":
            return Wording(
                verb=msg("Remove"),
                question=msg("Remove?"),
                proposal=msg("Remove {amount}.", amount=amount),
                would=msg("Would remove {amount}.", amount=amount),
                did=msg("Removed {amount}.", amount=amount),
                nothing=msg("Nothing to remove."),
            )
        case "set":
            return Wording(
                verb=msg("Change"),
                question=msg("Change?"),
                proposal=msg("Change {amount}.", amount=amount),
                would=msg("Would change {amount}.", amount=amount),
                did=msg("Changed {amount}.", amount=amount),
                nothing=msg("Nothing to change."),
            )
        case "export":
            return Wording(
                verb=msg("Export"),
                question=msg("Export?"),
                proposal=msg("Export {amount}.", amount=amount),
                would=msg("Would export {amount}.", amount=amount),
                did=msg("Exported {amount}.", amount=amount),
                nothing=msg("Nothing to export."),
            )
        case "handoff":
            return Wording(
                verb=msg("Hand off"),
                question=msg("Hand off?"),
                proposal=msg("Hand off {amount}.", amount=amount),
                would=msg("Would hand off {amount}.", amount=amount),
                did=msg("Handed off {amount}.", amount=amount),
                nothing=msg("Nothing to hand off."),
            )
        case "reopen":
            return Wording(
                verb=msg("Reopen"),
                question=msg("Reopen?"),
                proposal=msg("Reopen {amount}.", amount=amount),
                would=msg("Would reopen {amount}.", amount=amount),
                did=msg("Reopened {amount}.", amount=amount),
                nothing=msg("Nothing to reopen."),
            )
    raise ValueError(action)
