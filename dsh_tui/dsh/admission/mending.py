"""Apply the rules until none is broken, and find out what that has cost."""

from typing import NamedTuple

from dsh_tui.dsh import codec
from dsh_tui.dsh.admission.renumbering import renumber
from dsh_tui.dsh.admission.rules import Rule
from dsh_tui.dsh.admission.substance import Loss, Substance
from dsh_tui.dsh.admission.surrogates import whole_characters
from dsh_tui.dsh.admission.verdict import breaches_in
from dsh_tui.dsh.admission.walk import Judge, Walk
from dsh_tui.dsh.references import NotUnderstood

_MOST_PASSES = 6  # one is the rule; a moved row can call for another


class Mended(NamedTuple):
    lines: list[bytes]
    loss: Loss


def _pass(lines: list[bytes], judge: Judge, broken: set[Rule]) -> list[bytes]:
    rows = map(codec.load, lines)
    header = next(rows)
    # Only by following the calls can an id be given to all of a call's rows.
    walk = Walk(header, judge, keeps_rows=True, in_order=Rule.CALL_ID in broken)
    for row in rows:
        walk.take(whole_characters(row) if Rule.SURROGATE in broken else row)
    draft = walk.finish()
    renumber(header, draft.rows)
    return [codec.dump(row) + b"\n" for row in (header, *draft.rows)]


def _substance(lines: list[bytes]) -> Substance:
    return Substance(map(codec.load, lines[1:]))


def mend(original: list[bytes], judge: Judge) -> Mended | None:
    """None if the result would still be refused. Both the verdict and the loss are read from the new bytes."""
    lines = original
    for _ in range(_MOST_PASSES):
        breaches = breaches_in(lines, judge)
        if breaches is None or any(each.rule is Rule.ORIGIN for each in breaches):
            return None
        try:
            if not breaches:
                return Mended(lines, _substance(original).lost_in(_substance(lines)))
            lines = _pass(lines, judge, {each.rule for each in breaches})
        except (
            NotUnderstood,
            LookupError,
            TypeError,
            AttributeError,
            ValueError,
            RecursionError,
        ):  # a reference beyond reading
            return None
    return None
