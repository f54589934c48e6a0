"""Text for people, as data: a whole sentence in English, and the values that go into it.

It can cross a pipe and be stored, and is translated only when it is shown. `str` gives the English, for JSON.
"""

from collections.abc import Callable, Iterable
from functools import reduce

from msgspec import Struct

type Text = Message | str
"""A plain string is never translated: it is a name, a path, or someone else's words."""
type Value = Message | str | int | float


class Message(Struct, frozen=True, omit_defaults=True):
    template: str  # for `str.format`, and the id that gettext knows it by
    values: tuple[tuple[str, Value], ...] = ()
    plural: str = ""  # the template for any `count` but one
    action: str = ""  # for a remedy: the app's action that does what the command does

    def fill(self, template: str, spell: Callable[[Message], str]) -> str:
        """Put the values into this or a translated template. `spell` is for the values that are messages."""
        values = {name: spell(value) if isinstance(value, Message) else value for name, value in self.values}
        return template.format_map(values)

    @property
    def count(self) -> int:
        count = dict(self.values).get("count")
        return count if isinstance(count, int) else 1

    def __str__(self) -> str:
        return self.fill(self.plural if self.plural and self.count != 1 else self.template, str)


def msg(template: str, /, **values: Value) -> Message:
    """The template must be a literal, so that it can be extracted. Log text is only ever a value."""
    return Message(template, tuple(values.items()))


def counted(singular: str, plural: str, count: int, /, **values: Value) -> Message:
    """Both templates have the count as `{count:,}`."""
    return Message(singular, (("count", count), *values.items()), plural)


def remedy(action: str, command: str) -> Message:
    """A value that reads "run `dsh-tui doctor`" after a command, and "press d" in the app."""
    return Message("run `{command}`", (("command", command),), action=action)


def bare_remedy(action: str, command: str) -> Message:
    """A remedy for after a colon, where the command stands by itself."""
    return Message("{command}", (("command", command),), action=action)


def clauses(parts: Iterable[Text]) -> Text:
    """One after the other, as "a; b"."""
    some = list(parts)
    return reduce(lambda first, second: msg("{first}; {second}", first=first, second=second), some) if some else ""
