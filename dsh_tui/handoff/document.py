"""HANDOFF.md from a log alone: no model, no DSH. This part fits it into its size."""

from typing import NamedTuple

from dsh_tui.catalog.session import Session
from dsh_tui.dsh.home import Skipped
from dsh_tui.handoff import secrets
from dsh_tui.handoff.material import Material
from dsh_tui.handoff.quoting import SHORTENED, Quoter
from dsh_tui.handoff.sections import Wording
from dsh_tui.text import plural

MOST_BYTES = 32_000

_ROOMS = (4, 2, 1)  # long texts are quoted as generously as the size allows
# The order in which sections give way when the file is still too long, each down to so many items.
_CUTS = (
    ("read", 10), ("commands", 5), ("failures", 3), ("findings", 5), ("changed", 40), ("instructions", 25),
    ("read", 0), ("commands", 2), ("findings", 1), ("later", 1), ("queued", 8), ("instructions", 8),
    ("todos", 25), ("changed", 15),
    ("commands", 0), ("failures", 1), ("instructions", 3), ("findings", 0), ("todos", 8), ("instructions", 1),
    ("failures", 0), ("changed", 0), ("todos", 0), ("later", 0), ("queued", 1),
)  # fmt: skip


class Handoff(NamedTuple):
    text: str
    masked: int
    left_out: list[str]
    directory: str | None  # where the session last worked
    skipped: list[Skipped]


class _Draft:
    def __init__(self, session: Session, material: Material, quoter: Quoter, room: int) -> None:
        wording = Wording(session, material, quoter, room)
        self._opening, self.sections = wording.opening(), wording.sections()
        self._withdrawn, self._skipped = material.withdrawn_prompts, session.left_out(material.problems)
        self._id, self._directory, self._masks = quoter.span(session.id, 100), material.directory, quoter.masks

    def render(self) -> Handoff:
        sections = self.sections.values()
        body = "\n\n".join([self._opening, *(each.render() for each in sections if each.items)])
        left_out = [
            plural(each.total - len(each.items), each.noun) for each in sections if each.total > len(each.items)
        ]
        if self._withdrawn:
            left_out.append(f"{plural(self._withdrawn, 'prompt')} that the user withdrew")
        if shortened := body.count(SHORTENED):
            left_out.append(f"the middle of {plural(shortened, 'long text')}")
        closing = [f"- {each}" for each in (*left_out, "earlier answers, reasoning, tool output and repeats")]
        masked = body.count(secrets.MASK) if self._masks else 0
        if masked:
            closing.append(f"- {secrets.describe(masked)}, masked")
        closing.append(f"\n`dsh-tui export` with the id {self._id} prints the whole conversation.")
        text = "\n".join([body, "", "## Left out", "", *closing, ""])
        return Handoff(text, masked, left_out, self._directory, self._skipped)


def _fits(handoff: Handoff) -> bool:
    return len(handoff.text.encode()) <= MOST_BYTES


def build(session: Session, mask: bool = True) -> Handoff:
    material, quoter = Material(session.log, session.header), Quoter(mask)
    for room in _ROOMS:
        draft = _Draft(session, material, quoter, room)
        if _fits(handoff := draft.render()):
            return handoff
    for name, least in _CUTS:
        items = draft.sections[name].items
        while not _fits(handoff) and len(items) > least:
            del items[0]
            handoff = draft.render()
    return handoff
