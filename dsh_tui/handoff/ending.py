"""How a handoff says where the work stopped, and what the successor is to do first."""

from dsh_tui.catalog.session import Session
from dsh_tui.handoff.material import Material
from dsh_tui.handoff.quoting import Quoter
from dsh_tui.messages import Message, msg
from dsh_tui.projection.state import StateName


def how_it_ended(session: Session, turn: int, quoter: Quoter) -> Message:
    reason = quoter.span(str(session.state.reason), 300)
    match session.state.name:
        case StateName.IDLE | StateName.CLOSED:
            return msg("Turn {turn} finished.", turn=turn)
        case StateName.STUCK if session.summary.ending and session.summary.ending.repeats:
            return msg(
                "The session is stuck in turn {turn}: each request fails in the same way ({reason}).",
                turn=turn,
                reason=reason,
            )
        case StateName.STUCK:
            return msg(
                "The session is stuck in turn {turn}: its context no longer fits the model ({reason}).",
                turn=turn,
                reason=reason,
            )
        case StateName.ERRORED:
            return msg("Turn {turn} ended in an error: {reason}.", turn=turn, reason=reason)
        case StateName.STOPPED:
            return msg("Turn {turn} was stopped before it finished ({reason}).", turn=turn, reason=reason)
        case StateName.CRASHED:
            return msg("DSH ended in the middle of turn {turn}.", turn=turn)
        case StateName.WAITING:
            return msg("Turn {turn} was waiting for its user, about {reason}.", turn=turn, reason=reason)
        case StateName.DAMAGED:
            return msg("No turn could be read.")
        case StateName.BLANK:
            return msg("No turn was started.")
        case _:
            return msg("The session was still working when this was written, and may have done more since.")


def what_comes_next(material: Material) -> Message | None:
    turn = material.unfinished_since
    if turn is None:
        return msg("Go on with what its answer, below, leaves open.") if material.answer else None
    if turn < material.turn:
        return msg("What was asked in turn {turn} and after is not finished: carry it out.", turn=turn)
    return msg("What was asked in turn {turn} is not finished: carry it out.", turn=turn)
