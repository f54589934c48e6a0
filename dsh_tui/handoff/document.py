"""HANDOFF.md from a log alone: no model, no DSH. This part fits it into its size."""

from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui.catalog.session import Session
from dsh_tui.dsh.home import Skipped
from dsh_tui.handoff import secrets
from dsh_tui.handoff.material import Material
from dsh_tui.handoff.quoting import SHORTENED, Quoter
from dsh_tui.handoff.sections import Section, Wording
from dsh_tui.messages import Text, counted, msg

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
    left_out: list[Text]
    directory: str | None  # where the session last worked
    skipped: list[Skipped]


class _Draft:
    def __init__(self, session: Session, material: Material, quoter: Quoter, room: int) -> None:
        wording = Wording(session, material, quoter, room)
        self._opening = wording.opening()
        self.sections = wording.sections()
        self._withdrawn = material.withdrawn_prompts
        self._skipped = session.left_out(material.problems)
        self._id = quoter.span(session.id, 100)
        self._directory = material.directory
        self._masks = quoter.masks

    def _left_out(self, body: str) -> Iterator[Text]:
        for section in self.sections.values():
            if section.count_of and section.total > len(section.items):
                yield section.count_of(section.total - len(section.items))
        if self._withdrawn:
            yield counted(
                "{count:,} prompt that the user withdrew", "{count:,} prompts that the user withdrew", self._withdrawn
            )
        if shortened := body.count(SHORTENED):
            yield counted("the middle of {count:,} long text", "the middle of {count:,} long texts", shortened)

    def render(self) -> Handoff:
        body = "\n\n".join([self._opening, *(each.render() for each in self.sections.values() if each.items)])
        left_out = list(self._left_out(body))
        listed = [*left_out, msg("earlier answers, reasoning, tool output and repeats")]
        masked = body.count(secrets.MASK) if self._masks else 0
        if masked:
            listed.append(msg("{secrets}, masked", secrets=secrets.describe(masked)))
        closing = Section(msg("Left out"), [f"- {each}" for each in listed])
        pointer = msg("`dsh-tui export` with the id {id} prints the whole conversation.", id=self._id)
        text = f"{body}\n\n{closing.render()}\n\n{pointer}\n"
        return Handoff(text, masked, left_out, self._directory, self._skipped)


def _fits(handoff: Handoff) -> bool:
    return len(handoff.text.encode()) <= MOST_BYTES


def build(session: Session, mask: bool = True) -> Handoff:
    material = Material(session.log, session.header)
    quoter = Quoter(mask)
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
