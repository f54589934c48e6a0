"""Secrets that show only by the name or the option that they are given to, however short they are."""

import re
from collections.abc import Iterator

from dsh_tui.handoff import secret_values as values
from dsh_tui.handoff.secret_names import Certainty, Name, certainty_of, next_name
from dsh_tui.handoff.secret_values import BREAK, QUOTE, Span

_TYPE = r"(?:str|string|String|bytes|&str|SecretStr|Optional\[str\])(?: \| None)?"
_BECOMES = re.compile(
    rf"(?:{QUOTE}\]?|\*\*|\)|）)?[ \t]{{0,40}}"
    rf"(?P<sign>:[ \t]{{0,20}}{_TYPE}[ \t]{{0,20}}=|(?:::?|\?\??|\|\|)=|=>|===?|<-(?= )|[:=：＝])"
    r"(?:\*\*(?=\s))?[ \t　]{0,40}"
)
_BEFORE_QUOTE_BELOW = re.compile(rf"[(\\]?{BREAK}[ \t]{{1,80}}(?=[bru]?{QUOTE})")
_SCHEME = re.compile(rf"(?:{QUOTE})?(?:basic|bearer|token) ", re.IGNORECASE)
_BEGINS_LINE = re.compile(r"(?:^|\n|\\n)(?:\d+: ?)?(?P<indent>[ \t-]*)\Z")
_PATH = re.compile(r"[/~]|[A-Za-z]:")

# As in a list of variables, where a field `name` is followed by a field `value`.
_AS_NEXT_FIELD = re.compile(rf"(?:{QUOTE})?,?(?:\s|\\n){{0,30}}(?:{QUOTE})?(?<!\w)[Vv]alue(?:{QUOTE})? ?[:=] ?")
_AS_NEXT_ARGUMENT = re.compile(rf"{QUOTE} ?,\s{{0,30}}(?={QUOTE}(?!-))")
_OPENS_CALL = re.compile(rf"\w ?\(\s*{QUOTE}\Z")
_NAMES_ELEMENT = re.compile(rf"(?:name|key)={QUOTE}\Z")
_ELEMENT = re.compile(
    rf"(?P<attribute>{QUOTE})?(?:</(?:key|name)>(?:\s|\\n){{0,40}}<(?:string|value))?>"
    r"(?:<!\[CDATA\[(.{1,400}?)\]\]>|\s{0,40}([^<\n]{1,400}?)\s{0,40}</)"
)

_CHANGED = r"(?:set|reset|changed|updated) to"
_IN_WORDS = re.compile(
    rf" (?:(?:is |was |has been )?(?:now )?{_CHANGED}|(?:is|was)(?: now)?):? "
    r"| ?(?:已经?|现在|目前|[被也都就还])?(?:(?:[设重][置定]?|[修更]?改|更?[换新]|变更?)?[为成]|是|改到)了?[:：]? ?"
)
_TO_BE_CHANGED = re.compile(r"\b(?:set|reset|changed?|updated?) (?:\w+ ){0,3}\Z", re.IGNORECASE)
_SPACES = re.compile(r"[ \t]{1,20}")
_ENDS_LINE = re.compile(r";?\r?(?:\n|\\n|\Z)")


def _is_prose_in_chinese(name: Name, sign: str, value: str) -> bool:
    return sign in ":：" and not name.is_password and values.is_ordinary(value)


def _assigned(text: str, name: Name, becomes: re.Match[str]) -> Span | None:
    at = becomes.end()
    sign = becomes["sign"]
    if _SCHEME.match(text, at):  # what follows it goes by its shape
        return None
    if (name.whole, sign) == ("PASS", ":"):  # as a test runner says
        return None
    if name.whole in ("PWD", "OLDPWD") and not name.lead.endswith(";") and _PATH.match(text, at):  # the shell's
        return None
    if span := values.quoted(text, at):
        return span
    if span := values.chinese(text, at):
        return None if _is_prose_in_chinese(name, sign, text[slice(*span)]) else span
    line = _BEGINS_LINE.search(name.lead)
    if span := values.bare(text, at) or values.unclosed(text, at):
        is_for_a_command = becomes[0] == "=" and "." not in name.prefix  # as in `PGPASSWORD=x psql`
        is_setting = line and not is_for_a_command and (name.is_password or not name.has_other_uses)
        if not (is_setting or name.core.lower() == "cookie"):
            return span
        longer = values.to_end_of_line(text, span)
        return span if sign != ":" and values.is_expression(text[slice(*longer)]) else longer
    if (sign != ":" or becomes[0][0] in '"\\') and (gap := _BEFORE_QUOTE_BELOW.match(text, at)):
        return values.quoted(text, gap.end())
    return values.below(text, at, len(line["indent"]) if line and sign == ":" else None)


def _in_a_structure(text: str, name: Name) -> Span | None:
    if field := _AS_NEXT_FIELD.match(text, name.end):
        return values.quoted(text, field.end()) or values.bare(text, field.end()) or values.chinese(text, field.end())
    if argument := _AS_NEXT_ARGUMENT.match(text, name.end):
        return values.quoted(text, argument.end()) if name.is_option or _OPENS_CALL.search(name.lead) else None
    element = _ELEMENT.match(text, name.end)
    if element and not name.lead.endswith("</") and (not element["attribute"] or _NAMES_ELEMENT.search(name.lead)):
        return element.span(element.lastindex or 0)
    return None


def _mentioned(text: str, at: int, *, is_sure: bool, may_be_chinese: bool = False) -> Span | None:
    """After words or a mere space, where what follows is as often prose."""
    if is_sure and (span := values.quoted(text, at)):
        return span
    span = values.bare(text, at) or (values.chinese(text, at) if may_be_chinese else None)
    value = text[slice(*span)] if span else ""
    is_secret = not values.is_ordinary(value) if is_sure else values.is_random(value)
    return span if is_secret and not value.startswith("-") else None


def _is_line_of_settings(text: str, name: Name, at: int) -> bool:
    """Such as `auth_pass x`, with nothing else on the line."""
    span = values.bare(text, at) if name.is_password and name.prefix and _BEGINS_LINE.search(name.lead) else None
    return span is not None and _ENDS_LINE.match(text, span[1]) is not None and ":" not in text[slice(*span)]


def _in_a_sentence(text: str, name: Name) -> Span | None:
    is_plain = name.is_chinese or (name.is_password and name.whole.lower() != "pass")
    if words := _IN_WORDS.match(text, name.end):
        return _mentioned(text, words.end(), is_sure=is_plain, may_be_chinese=is_plain)
    if text.startswith(" to ", name.end) and _TO_BE_CHANGED.search(name.lead):
        return _mentioned(text, name.end + len(" to "), is_sure=is_plain)
    if spaces := _SPACES.match(text, name.end):
        is_variable = name.whole.isupper() and (name.prefix.endswith("_") or name.suffix.startswith("_"))
        is_sure = name.is_option or name.is_directive or name.is_chinese or is_variable
        return _mentioned(text, spaces.end(), is_sure=is_sure or _is_line_of_settings(text, name, spaces.end()))
    return _mentioned(text, name.end - len(name.suffix), is_sure=True) if name.is_chinese else None


def _could_be_secret(name: Name, value: str) -> bool:
    """For a name that code has other uses for. A variable of the environment seldom has."""
    is_word = re.search(r"[^\W\d]", value) is not None and not values.is_ordinary(value)
    looks_so = values.is_random(value) and not re.search(r"[\[(]", value)
    return looks_so or values.is_encoded_login(value) or (name.whole.isupper() and is_word)


def _value_of(text: str, name: Name) -> Span | None:
    certainty = certainty_of(name)
    if certainty is None:
        return None
    if becomes := _BECOMES.match(text, name.end):
        span = _assigned(text, name, becomes)
    elif certainty is Certainty.UNLIKELY:
        return None
    else:
        span = _in_a_structure(text, name) or _in_a_sentence(text, name)
    if span is None or certainty is Certainty.SURE:
        return span
    value = text[slice(*span)]
    is_secret = _could_be_secret(name, value) if certainty is Certainty.LIKELY else values.is_long_and_random(value)
    return span if is_secret else None


def named_values(text: str) -> Iterator[Span]:
    """In order, and with no overlap."""
    position = 0
    while found := next_name(text, position):
        name, position = found
        if span := _value_of(text, name):
            span = values.whole(text, span)
            position = span[1]
            if not values.is_placeholder(text, span):
                yield span
