"""The filter that the app and `list` share: words, and `field:value` terms. All must match."""

import operator
import re
from collections.abc import Callable, Sequence
from itertools import compress

from dsh_tui import units
from dsh_tui.catalog.session import KINDS, Session
from dsh_tui.catalog.snapshot import Families
from dsh_tui.errors import BadUsage, describe
from dsh_tui.messages import msg
from dsh_tui.projection import health, state

type Test = Callable[[Session], bool]
type Known[T] = dict[tuple[str, ...], list[T]]

_LONGEST = 2000
_NAMED_FIELDS = ("state", "kind", "is", "project", "model")
_FIELDS = (*_NAMED_FIELDS, "age", "size", "tokens", "health", "context")
_NAME = r"[A-Za-z][\w.-]{0,40}"
_NO_PATH = r"(?!:(?:\\|//)|(?<=\b[A-Za-z]):/)"  # C:\\work and https:// begin no field
_TERM = re.compile(
    r"(?P<negation>[-!！]?)"
    rf"(?:(?P<field>{_NAME}){_NO_PATH}(?P<relation>[:：]?(?:[<>]=?|!?=)|[:：]))?"
    r'(?:"(?P<quoted>[^"]*)"?|(?P<bare>\S*))'
)
_QUOTED = re.compile(r'("[^"]*"?)')
_LOOSE_COMPARISON = re.compile(r" *([:：]?[<>]=?|!=)(?: +(?=[\d.]))?| +(=) *")
_LOOSE_COLON = re.compile(
    rf"(?<![^\s!-])({'|'.join(_FIELDS)}) *[:：](?: +(?![!-]|[a-z]{{2,}} *[:：<>]))?",  # unless another term follows
    re.IGNORECASE,
)
_LOOSE_AMOUNT = re.compile(
    r"(?<=[<>=])[\d.]+(?:,\d{3})*(?: +(?:[kmgt]i?b|[kmshdw]|(?:second|minute|hour|day|week|month|year)s?)(?!\S))?",
    re.IGNORECASE,
)
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _tightened(text: str) -> str:
    """People also type `size > 10 MB`, `tokens>1,000,000`, and a Chinese keyboard's colon."""
    parts = _QUOTED.split(text)
    for at in range(0, len(parts), 2):
        part = _LOOSE_COMPARISON.sub(lambda found: found[1] or found[2], _LOOSE_COLON.sub(r"\1:", parts[at]))
        parts[at] = _LOOSE_AMOUNT.sub(lambda found: re.sub("[, ]", "", found[0]), part)
    return "".join(parts)


def _percent(text: str) -> float:
    if not re.fullmatch(r"\d{1,3}(\.\d{1,6})?%?", text):
        raise ValueError(msg("a number from 0 to 100"))
    return float(text.removesuffix("%"))


def _choice(field: str, typed: str, allowed: Sequence[str]) -> set[str]:
    """The start of a word is enough, so that the list narrows while it is being typed."""
    chosen = {typed} if typed in allowed else {name for name in allowed if name.startswith(typed)}
    if not chosen:
        raise BadUsage(
            msg("{term} is not known; use one of {choices}", term=f"{field}:{typed}", choices=", ".join(allowed))
        )
    return chosen


class Filter:
    def __init__(self, text: str, families: Families, now: int, typing: bool = False) -> None:
        """While `typing`, a term that still lacks its value is passed over."""
        self._typing = typing
        if len(text) > _LONGEST:
            raise BadUsage(msg("a filter can have at most {most:,} characters", most=_LONGEST))
        self._flags: dict[str, Test] = {
            "pinned": lambda s: s.pinned,
            "hidden": lambda s: s.hidden,
            "orphan": families.is_orphan,
            "flagged": lambda s: bool(s.problems),
            "loaded": lambda s: s.holder is not None,
        }
        self._amounts: dict[str, tuple[Callable[[str], float], Callable[[Session], float | None]]] = {
            "age": (units.parse_duration, lambda s: now - s.last_active),
            "size": (units.parse_size, lambda s: s.bytes),
            "tokens": (units.parse_size, lambda s: s.tokens.total),
            "health": (_percent, lambda s: s.health.score if s.health else None),
            "context": (_percent, lambda s: None if s.context_share is None else 100 * s.context_share),
        }
        terms = [term for term in _TERM.finditer(_tightened(text)) if term[0]]
        self._tests = [(term[0], test, bool(term["negation"])) for term in terms if (test := self._term(term))]

    def select[T](self, items: list[T], session_of: Callable[[T], Session], known: Known[T] | None = None) -> list[T]:
        """`known` keeps what each run of first terms left of these items, so that typing tests only the last term."""
        earlier = dict(known or {})
        terms: tuple[str, ...] = ()
        results: Known[T] = {} if known is None else known
        results.clear()
        for text, test, negated in self._tests:
            if (terms := (*terms, text)) in earlier:
                items = earlier[terms]
            else:
                verdicts = map(test, map(session_of, items))
                items = list(compress(items, map(operator.not_, verdicts) if negated else verdicts))
            results[terms] = items
        return items

    def _term(self, term: re.Match[str]) -> Test | None:
        field = (term["field"] or "").lower()
        relation = (term["relation"] or "").lstrip(":：")
        value = term["bare"] if term["quoted"] is None else term["quoted"]
        if field and field not in _FIELDS:
            raise BadUsage(
                msg(
                    "{field} is not a field; the fields are {fields}. "
                    'To look for that text, put it in double quotes: "{text}"',
                    field=field,
                    fields=", ".join(_FIELDS),
                    text=term[0].removeprefix(term["negation"]),
                )
            )
        if relation == "!=":
            raise BadUsage(msg("say !{field}:{value}", field=field, value=value))
        if field in _NAMED_FIELDS and relation in _COMPARE:
            raise BadUsage(msg("{field} has no order; say {field}:{value}", field=field, value=value))
        values = [value] if not field or relation in _COMPARE else re.split("[,，]", value)
        options = [self._field(field, relation, each) for each in values if each]
        if not options and not self._typing:
            raise BadUsage(msg("the filter's term {term} lacks its value", term=term[0]))
        if len(options) > 1:
            return lambda s: any(test(s) for test in options)
        return options[0] if options else None

    def _field(self, field: str, relation: str, typed: str) -> Test:
        value = typed.casefold()
        if not field:
            return lambda s: value in s.words
        if field == "health" and value[0].isalpha():
            tiers = _choice(field, value, list(health.Tier))
            return lambda s: s.health is not None and s.health.tier in tiers
        if field in self._amounts:
            return self._amount(field, relation, typed)
        if field == "state":
            states = _choice(field, value, list(state.StateName))
            return lambda s: s.state.name in states
        if field == "kind":
            kinds = _choice(field, value, KINDS)
            return lambda s: s.kind in kinds or (s.header.subagent and "subagent" in kinds)
        if field == "is":
            flags = [self._flags[name] for name in _choice(field, value, list(self._flags))]
            return lambda s: any(flag(s) for flag in flags)
        if field == "model":
            return lambda s: value in s.summary.model.casefold()
        return lambda s: value in ((s.header.cwd or "") if re.search(r"[/\\]", value) else s.project).casefold()

    def _amount(self, field: str, relation: str, value: str) -> Test:
        parse, measure = self._amounts[field]
        try:
            bound = parse(value)
        except ValueError as error:
            raise BadUsage(msg("{field} needs {allowed}", field=field, allowed=describe(error))) from None
        if relation not in _COMPARE and field != "health":
            raise BadUsage(msg("say {field}>{value} or {field}<{value}", field=field, value=value))
        compare = _COMPARE.get(relation, operator.eq)
        return lambda s: (amount := measure(s)) is not None and compare(amount, bound)
