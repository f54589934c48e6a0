"""The filter that the app and `list` share: words, and `field:value` terms. All must match."""

import operator
import re
from collections.abc import Callable, Sequence
from itertools import compress

from dsh_tui import units
from dsh_tui.catalog.filter_syntax import FIELDS, NAMED_FIELDS, Term, terms_in, values_of
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.session import KINDS, Session
from dsh_tui.catalog.snapshot import Families
from dsh_tui.errors import BadUsage, describe
from dsh_tui.messages import msg
from dsh_tui.projection import health, state

type Test = Callable[[Session], bool]
type Known[T] = dict[tuple[str, ...], list[T]]

_LONGEST = 2000
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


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
    def __init__(self, text: str, families: Families, now: int, *, prices: PriceBook, typing: bool = False) -> None:
        """While `typing`, a term that still lacks its value is passed over."""
        self._typing = typing
        self._families = families
        self._prices = prices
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
            "cost": (lambda text: units.parse_money(text, prices.currency), lambda s: prices.of(s).known),
            "health": (_percent, lambda s: s.health.score if s.health else None),
            "context": (_percent, lambda s: None if s.context_share is None else 100 * s.context_share),
        }
        self._tests = [(term.text, test, term.negated) for term in terms_in(text) if (test := self._term(term))]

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

    def _term(self, term: Term) -> Test | None:
        field = term.field
        relation = term.relation
        if field and field not in FIELDS:
            return self._text_shaped_like_a_field(term)
        if relation == "!=":
            raise BadUsage(msg("say !{field}:{value}", field=field, value=term.value))
        if field in NAMED_FIELDS and relation in _COMPARE:
            raise BadUsage(msg("{field} has no order; say {field}:{value}", field=field, value=term.value))
        values = values_of(term)
        if not all(values) and not self._typing:
            raise BadUsage(msg("the filter's term {term} lacks its value", term=term.text))
        options = [self._field(field, relation, each) for each in values if each]
        if len(options) > 1:
            return lambda s: any(test(s) for test in options)
        return options[0] if options else None

    def _text_shaped_like_a_field(self, term: Term) -> Test:
        """Chinese has no space after a colon, so that is a word if some session has it."""
        has_it = self._field(field="", relation="", typed=term.plain)
        if not (term.field.isascii() or term.negated) and any(map(has_it, self._families.all)):
            return has_it
        raise BadUsage(
            msg(
                "{field} is not a field; the fields are {fields}. "
                'To look for that text, put it in double quotes: "{text}"',
                field=term.field,
                fields=", ".join(FIELDS),
                text=term.plain,
            )
        )

    def _field(self, field: str, relation: str, typed: str) -> Test:
        value = typed.casefold()
        if not field:
            return lambda s: value in s.words
        if field == "health" and value[0].isalpha():
            tiers = _choice(field, value, list(health.Tier))
            return lambda s: s.health is not None and s.health.tier in tiers
        if field == "cost":
            return self._cost(relation, typed)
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
        if field == "provider":
            return lambda s: value in s.summary.provider.casefold()
        if field == "model":
            return lambda s: value in s.summary.model.casefold()
        if "/" not in (path := value.replace("\\", "/")):
            return lambda s: value in s.project.casefold()
        return lambda s: path in f"{s.header.cwd or ''}/".replace("\\", "/").casefold()

    def _cost(self, relation: str, value: str) -> Test:
        """With unpriced tokens, a session is known to cost more than some amounts, but less than none."""
        test = self._amount("cost", relation, value)
        if relation.startswith("<"):
            return lambda s: test(s) and not self._prices.of(s).unpriced_tokens
        return test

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
