"""The one place where a message becomes text in the reader's language."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from gettext import NullTranslations

lazy from dsh_tui.messages import Message, Text, Value, counted, msg

PSEUDO_VARIABLE = "DSH_TUI_PSEUDO_LOCALE"

_KEPT_AS_IT_IS = re.compile(r"(\{[^}]*\}|%\(\w+\)\w|%\w|`[^`]*`)")  # placeholders, and what is typed
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(128) if chr(code).isalpha()}


class PseudoLocale(NullTranslations):
    """Makes every letter two cells wide, which shows at a glance what is not translated or not measured in cells."""

    def gettext(self, message: str) -> str:
        parts = _KEPT_AS_IT_IS.split(message)
        return "".join(part if at % 2 else part.translate(_FULL_WIDTH) for at, part in enumerate(parts))

    def ngettext(self, msgid1: str, msgid2: str, n: int) -> str:
        return self.gettext(msgid1 if n == 1 else msgid2)


class _Reader:
    translations: NullTranslations = NullTranslations()
    how_to: Callable[[str], Message] | None = None


def choose_language() -> None:
    _Reader.translations = PseudoLocale() if os.environ.get(PSEUDO_VARIABLE) else NullTranslations()


@contextlib.contextmanager
def in_english() -> Iterator[None]:
    """For JSON that holds the words of a library, which translates them as it goes."""
    chosen = _Reader.translations
    _Reader.translations = NullTranslations()
    try:
        yield
    finally:
        _Reader.translations = chosen


@contextlib.contextmanager
def remedies_by_key(how_to: Callable[[str], Message]) -> Iterator[None]:
    """While the app runs, a remedy names the key of its action, and not its command."""
    _Reader.how_to = how_to
    try:
        yield
    finally:
        _Reader.how_to = None


def template_for(english: str) -> str:
    return _Reader.translations.gettext(english)


def counted_template_for(singular: str, plural: str, count: int) -> str:
    return _Reader.translations.ngettext(singular, plural, count)


def tr(text: Text) -> str:
    if isinstance(text, str):
        return text
    if text.action and _Reader.how_to:
        return tr(_Reader.how_to(text.action))
    if text.plural:
        return text.fill(counted_template_for(text.template, text.plural, text.count), tr)
    return text.fill(template_for(text.template), tr)


def say(template: str, /, **values: Value) -> str:
    """`msg`, for text that is shown at once."""
    if all(isinstance(value, str) for value in values.values()):  # so that --help need not import msgspec
        return template_for(template).format_map(values)
    return tr(msg(template, **values))


def say_counted(singular: str, plural: str, count: int, /, **values: Value) -> str:
    return tr(counted(singular, plural, count, **values))
