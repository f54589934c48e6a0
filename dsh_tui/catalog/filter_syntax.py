"""Take a filter's text apart into terms. What would silently mean something else is refused: a filter can delete."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui.errors import BadUsage
from dsh_tui.messages import Message, msg

NAMED_FIELDS = ("state", "kind", "is", "project", "model", "provider")
FIELDS = (*NAMED_FIELDS, "age", "size", "tokens", "cost", "health", "context")

_NAME = r"[^\W\d][\w.-]{0,40}"
_NO_PATH = r"(?!:(?:\\|//)|(?<=\b[A-Za-z]):/)"  # C:\\work and https:// begin no field
_RELATION = r"[:：]?(?:[<>]=?|!?=)|[:：]"
_TERM = re.compile(
    rf'(?P<negation>[-!！]?)(?:(?P<field>{_NAME}){_NO_PATH}(?P<relation>{_RELATION}))?(?P<value>(?:"[^"]*"?|\S)*)'
)
_COMMAS = "[,，、]"
_ALTERNATIVE = re.compile(rf'(?:^|(?<={_COMMAS}))(?:"[^"]*"?|(?!{_COMMAS}).)*', re.DOTALL)
_QUOTED = re.compile(r'("[^"]*"?)')
_CURLY_QUOTED = re.compile(r'"[^"]*"?|[“”]([^“”"]*)[“”]?')
_OTHER_SIGNS = str.maketrans({"＞": ">", "＜": "<", "＝": "=", "》": ">", "《": "<", "≥": ">=", "≤": "<=", "≠": "!="})
_SIGN_AFTER_FIELD = re.compile(rf"\b(?:{'|'.join(FIELDS)}) *[:：]?[＞＜＝》《≥≤≠<>=]+", re.IGNORECASE)
_LOOSE_COMPARISON = re.compile(r" *([:：]?[<>]=?|!=)(?: +(?=[\d.]))?| +(=) *")
_LOOSE_COLON = re.compile(
    rf"(?<![^\s!-])({'|'.join(FIELDS)}) *[:：](?: +(?![!-]|[a-z]{{2,}} *[:：<>]))?",  # unless another term follows
    re.IGNORECASE,
)
_LOOSE_AMOUNT = re.compile(
    r"(?<=[<>=])[\d.]+(?:,\d{3})*(?: +(?:[kmgt]i?b|[kmshdw]|(?:second|minute|hour|day|week|month|year)s?)(?!\S))?",
    re.IGNORECASE,
)

_OPERATOR = re.compile(r"\A(?:AND|OR|NOT|&&?)\Z|\|")
_WILDCARD = re.compile(r"\*|\?(?=.)|\A\^|\$\Z")
_RELATIVE_PATH = re.compile(r"\.\.?(?:[/\\]|\Z)|[~$]")
_STRAY_SYNTAX = re.compile(
    rf"""\A[-!！(（{{:：='‘]|[<>＞＜＝≥≤≠"]|\A\W+{_NAME}{_NO_PATH}[:：=]|\b(?:{"|".join(FIELDS)}){_NO_PATH}[:：=~]""",
    re.IGNORECASE,
)


class Term(NamedTuple):
    text: str
    negated: bool
    field: str  # empty for a word
    relation: str  # empty for a colon
    value: str  # as typed, with its quotes and commas

    @property
    def plain(self) -> str:
        return self.text[1:] if self.negated else self.text


def _tightened(text: str) -> str:
    """People also type `size > 10 MB`, `tokens≥1,000,000`, and a Chinese keyboard's colon and quotes."""
    parts = _QUOTED.split(_CURLY_QUOTED.sub(lambda found: found[0] if found[1] is None else f'"{found[1]}"', text))
    for at in range(0, len(parts), 2):
        part = _SIGN_AFTER_FIELD.sub(lambda found: found[0].translate(_OTHER_SIGNS), parts[at])
        part = _LOOSE_COMPARISON.sub(lambda found: found[1] or found[2], _LOOSE_COLON.sub(r"\1:", part))
        parts[at] = _LOOSE_AMOUNT.sub(lambda found: re.sub("[, ]", "", found[0]), part)
    return "".join(parts)


def terms_in(text: str) -> Iterator[Term]:
    for found in _TERM.finditer(_tightened(text)):
        if found[0]:
            yield Term(
                text=found[0],
                negated=bool(found["negation"]),
                field=(found["field"] or "").lower(),
                relation=(found["relation"] or "").lstrip(":："),
                value=found["value"],
            )


def _misreading(term: Term, bare: str) -> Message | None:
    if _OPERATOR.search(bare):
        return msg("all terms must match, a comma separates a field's alternatives, and ! negates")
    if _WILDCARD.search(bare):
        return msg("there are no wildcards, since a part of the text is enough")
    if _STRAY_SYNTAX.search(bare):
        return msg("a term is a word, field:value or field>value, with at most one ! before it and no brackets")
    if term.field == "project" and _RELATIVE_PATH.match(bare):
        return msg("give the project's name, or a path that begins with / or ~/")
    return None


def _read(term: Term, typed: str) -> str:
    is_quoted = _QUOTED.fullmatch(typed) is not None
    value = typed.strip('"') if is_quoted else typed
    if term.field == "project" or (not term.field and value.startswith("~/") and not is_quoted):
        value = _with_home(value)
    if not is_quoted and (cause := _misreading(term, value)):
        raise BadUsage(
            msg(
                '{term} is not understood: {cause}. To look for that text, put it in double quotes: "{text}"',
                term=term.text,
                cause=cause,
                text=typed.replace('"', ""),
            )
        )
    return value


def _with_home(path: str) -> str:
    try:
        return os.path.expanduser(path)
    except ValueError:  # no user has such a name
        return path


def values_of(term: Term) -> list[str]:
    """Its alternatives. One that is still missing is empty."""
    if not term.field or term.relation not in ("", "="):
        return [_read(term, term.value)]
    typed = (found[0] for found in _ALTERNATIVE.finditer(term.value))
    return [part for each in typed for part in re.split(_COMMAS, _read(term, each))]
