"""Messages in the journal and the intent.

Each field keeps its English string, which is all that version 1 reads. Beside them a document lists every distinct
message once, however many thousand subjects share it. A string finds its message again by the English.
"""

import contextlib
from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from dsh_tui.catalog.data_dir import Versioned
from dsh_tui.changes.plan import Skip, Subject
from dsh_tui.messages import Message, Text


class TextWriter:
    """Gives the English for one document's texts, and remembers their messages."""

    def __init__(self) -> None:
        self._english: dict[Message, str] = {}

    def english(self, text: Text) -> str:
        if isinstance(text, str):
            return text
        if text not in self._english:
            self._english[text] = str(text)
        return self._english[text]

    def with_english[T: (Subject, Skip)](self, items: Iterable[T]) -> list[T]:
        return [replace(each, reason=self.english(each.reason)) for each in items]

    def encode(self, document: Versioned) -> bytes:
        if not self._english:
            return msgspec.json.encode(document)
        fields = asdict(document)
        version = fields.pop("version")  # it comes last in all that we store
        return msgspec.json.encode(fields | {"messages": list(self._english), "version": version})


class _Listed(Struct):
    messages: list[Message] = []


class TextReader:
    """Where a document has no message for a string, or none that we can use, the English stands."""

    def __init__(self, document: bytes) -> None:
        self._messages: dict[Text, Message] = {}
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
            self._messages = {str(each): each for each in msgspec.json.decode(document, type=_Listed).messages}

    def text(self, english: Text) -> Text:
        return self._messages.get(english, english)

    def restore_reasons(self, items: Iterable[Subject | Skip]) -> None:
        for each in items:
            each.reason = self.text(each.reason)
