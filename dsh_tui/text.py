"""The one place where untrusted text is made safe for a terminal."""

import re

lazy from rich.cells import cell_len, set_cell_size

HIDDEN = "(hidden)"

# C0, DEL, C1, bidi controls, line separators and lone surrogates; tab and newline are dealt with first.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RAW_IN_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xd8\x9c|\xe2(?:\x80[\x8e\x8f\xa8-\xae]|\x81[\xa6-\xa9])")
_PLAIN_BYTES = bytes(range(0x7F))


def clean(text: str) -> str:
    """Keep line breaks, and nothing else that a terminal would act on."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n").replace("\t", "    "))


def clean_keeping_tabs(text: str) -> str:
    """For files, where a tab in quoted code has meaning."""
    return "\t".join(map(clean, text.split("\t")))


def inert_json(text: bytes) -> bytes:
    """The same JSON, with the controls that it may hold raw written as escapes."""
    if not _RAW_IN_JSON.search(text.translate(None, _PLAIN_BYTES)):  # far quicker than searching all of it
        return text
    return _RAW_IN_JSON.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), text)


def one_line(text: str) -> str:
    return text if text.isprintable() else clean(" ".join(text.split()))


def without_token(text: str) -> str:
    """The URL stays secret even where it was pasted into the wrong place."""
    return re.sub(r"(?<=[?&]token=)[^\s\"']+", HIDDEN, text)


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def padded(text: str, width: int) -> str:
    """To at least `width` cells."""
    return text + " " * (width - cells(text))


def shorten(text: str, limit: int) -> str:
    """To at most `limit` cells."""
    if text.isascii():
        return truncate(text, limit)
    return text if cell_len(text) <= limit else set_cell_size(text, limit - 1).rstrip(" ") + "…"


def truncate(text: str, limit: int) -> str:
    """To at most `limit` characters, for where it is the amount of text that matters and not its width."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
