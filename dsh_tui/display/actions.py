"""Every action of the app, declared once. Keys, footer, help, palette and the manual's table come from here."""

import re
from typing import NamedTuple

from dsh_tui.errors import BadSettings
from dsh_tui.messages import Message, msg


class Action(NamedTuple):
    id: str
    keys: str  # separated by spaces; the first is the one shown
    label: Message
    help: Message
    changes: bool = False  # --read-only removes it


class Group(NamedTuple):
    id: str
    title: Message
    actions: tuple[Action, ...]


GROUPS = (
    Group(
        "moving",
        msg("Moving"),
        (
            Action("down", "j down", msg("down"), msg("Move down")),
            Action("up", "k up", msg("up"), msg("Move up")),
            Action("page_down", "pagedown ctrl+f ctrl+d", msg("page down"), msg("Move a page down")),
            Action("page_up", "pageup ctrl+u", msg("page up"), msg("Move a page up")),
            Action("top", "g home", msg("top"), msg("Go to the top")),
            Action("bottom", "G end", msg("bottom"), msg("Go to the bottom, and follow a live transcript")),
            Action("open", "enter", msg("open"), msg("Open the row, or unfold the transcript's entry")),
            Action("back", "escape", msg("back"), msg("Cancel work, go back, or clear the filter or marks")),
            Action("pane", "tab shift+tab", msg("pane"), msg("Switch between the list and the detail")),
            Action("next", "] right", msg("next"), msg("Next tab, group or period")),
            Action("previous", "[ left", msg("previous"), msg("Previous tab, group or period")),
        ),
    ),
    Group(
        "views",
        msg("Views"),
        (
            Action("sessions", "1", msg("Sessions"), msg("Show the sessions")),
            Action("usage", "2", msg("Usage"), msg("Show tokens and cost")),
            Action("cleanup", "3", msg("Cleanup"), msg("Show the cleanup plan")),
            Action("archived", "4", msg("Archive"), msg("Show the archive")),
            Action("log", "5", msg("Log"), msg("Show every action, refusal and error")),
            Action("search", "f", msg("search"), msg("Search all conversations")),
            Action("doctor", "d", msg("doctor"), msg("Find out why a session, or DSH, will not open")),
            Action("settings", ",", msg("settings"), msg("Change settings")),
        ),
    ),
    Group(
        "lists",
        msg("Lists"),
        (
            Action("filter", "/", msg("filter"), msg("Filter a list, find in a transcript, or type a period")),
            Action("sort", "s", msg("sort"), msg("Sort by the next column")),
            Action("reverse", "S", msg("reverse"), msg("Reverse the order")),
            Action("mark", "space", msg("mark"), msg("Mark the row, or tick it in a plan")),
            Action("mark_all", "*", msg("mark all"), msg("Mark all rows, or none")),
            Action("fold", "o", msg("subagents"), msg("Show or hide the row's subagents")),
            Action("zoom", "z", msg("zoom"), msg("Give the whole width to the list, or to the detail")),
            Action("pause", "P", msg("pause"), msg("Freeze the list, or let it run again")),
            Action("copy", "y", msg("copy id"), msg("Copy the id, or the handoff")),
            Action("transcript", "t", msg("transcript"), msg("Read the conversation")),
            Action("next_match", "n", msg("next match"), msg("Go to the next match in a transcript")),
            Action("previous_match", "N", msg("previous match"), msg("Go to the previous match")),
        ),
    ),
    Group(
        "usage_and_search",
        msg("Usage and search"),
        (
            Action("group", "b", msg("group by"), msg("Group usage by time, project, model, provider or session")),
            Action("split", "+", msg("and by"), msg("Split each row of usage by a second grouping")),
            Action("heat_map", "H", msg("heat map"), msg("Show usage by weekday and hour, or by day again")),
            Action("price", "$", msg("price"), msg("Give the row's model a price"), changes=True),
            Action("span", "w", msg("period"), msg("Choose how long the usage period is")),
            Action("measure", "c", msg("chart"), msg("Chart tokens or cost")),
            Action("in_tools", "i", msg("tools"), msg("Search tool input and output too")),
            Action("regex", "R", msg("regex"), msg("Search by regular expression")),
            Action("match_case", "C", msg("case"), msg("Tell upper from lower case")),
        ),
    ),
    Group(
        "changes",
        msg("Changes"),
        (
            Action("pin", "p", msg("pin"), msg("Pin or unpin"), changes=True),
            Action("archive", "a", msg("archive"), msg("Archive, with subagents"), changes=True),
            Action("restore", "r", msg("restore"), msg("Restore from the archive"), changes=True),
            Action("delete", "D", msg("delete"), msg("Delete for good"), changes=True),
            Action("move", "M", msg("move"), msg("Move to another working directory"), changes=True),
            Action("vacuum", "v", msg("vacuum"), msg("Make the log smaller"), changes=True),
            Action("vacuum_all", "V", msg("vacuum all"), msg("Make every log smaller"), changes=True),
            Action(
                "purge",
                "X",
                msg("purge backups"),
                msg("Delete the backups of vacuums and repairs for good"),
                changes=True,
            ),
            Action(
                "run", "x", msg("run"), msg("Carry out the plan or the lossless repairs, or save a form"), changes=True
            ),
            Action("undo", "u", msg("undo"), msg("Undo your last change, or the log's entry"), changes=True),
            Action("auto", "A", msg("auto"), msg("Turn automatic cleanup on or off"), changes=True),
        ),
    ),
    Group(
        "work",
        msg("Getting the work out"),
        (
            Action("handoff", "h", msg("handoff"), msg("Hand the work to a fresh session")),
            Action("export", "e", msg("export"), msg("Save the conversation, handoff or usage report"), changes=True),
            Action("edit", "E", msg("edit"), msg("Open the handoff in your editor"), changes=True),
            Action("agent", "B", msg("by agent"), msg("Have the session's agent write the handoff"), changes=True),
            Action("reopen", "O", msg("reopen"), msg("Start a fresh session from the handoff"), changes=True),
        ),
    ),
    Group(
        "app",
        msg("The app"),
        (
            Action("alert", "!", msg("go to alert"), msg("Go to the session that needs you")),
            Action("theme", "T", msg("theme"), msg("Switch to the next theme")),
            Action("demo", "m", msg("demo"), msg("Try the demo, when there are no sessions")),
            Action("palette", ": ctrl+p", msg("commands"), msg("Run any action by its name")),
            Action("help", "?", msg("help"), msg("List the keys")),
            Action("repaint", "ctrl+l", msg("repaint"), msg("Draw the whole screen again")),
            Action("suspend", "ctrl+z", msg("suspend"), msg("Suspend to the shell")),
            Action("quit", "q ctrl+c", msg("quit"), msg("Quit")),
        ),
    ),
)
ACTIONS = {action.id: action for group in GROUPS for action in group.actions}

_NAMED = "space|enter|escape|tab|backspace|delete|insert|up|down|left|right|home|end|pageup|pagedown|f[1-9]|f1[0-2]"
_KEY = re.compile(rf"\S|(?:(?:ctrl|alt|shift)\+)*(?:{_NAMED})|(?:(?:ctrl|alt)\+)+[a-z0-9]")
_SHOWN = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→", "pagedown": "pgdn", "pageup": "pgup"}


def _parse_key(action_id: str, typed: str) -> str:
    key = typed if len(typed) == 1 else typed.lower().removesuffix(",")
    if not _KEY.fullmatch(key):
        raise BadSettings(
            msg(
                '{setting} must be keys such as {examples} or {last}, not "{typed}"',
                setting=f"keys.{action_id}",
                examples='"x", "ctrl+x"',
                last='"f2 X"',
                typed=typed,
            )
        )
    return key


def _chosen_keys(remapped: dict[str, str]) -> dict[str, str]:
    """The action of each key that the user has named."""
    chosen: dict[str, str] = {}
    for action_id, keys in remapped.items():
        setting = f"keys.{action_id}"
        if action_id not in ACTIONS:
            known = ", ".join(ACTIONS)
            raise BadSettings(msg("{setting} is not an action; the actions are {known}", setting=setting, known=known))
        for typed in keys.split():
            key = _parse_key(action_id, typed)
            if chosen.setdefault(key, action_id) != action_id:
                other = f"keys.{chosen[key]}"
                raise BadSettings(msg('{setting} and {other} both have "{key}"', setting=setting, other=other, key=key))
    return chosen


class Keymap:
    """A key that the user gives to one action is taken from the action that had it."""

    def __init__(self, remapped: dict[str, str]) -> None:
        self.actions = _chosen_keys(remapped)
        for action in ACTIONS.values():
            if action.id not in remapped:
                for key in action.keys.split():
                    self.actions.setdefault(key, action.id)

    def keys(self, action_id: str) -> list[str]:
        return [_SHOWN.get(key, key) for key, each in self.actions.items() if each == action_id]

    def key(self, action_id: str) -> str:
        return next(iter(self.keys(action_id)), "")
