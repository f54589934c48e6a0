"""JSON as JavaScript writes it, which allows lone surrogates that the fast parser rejects."""

import re
from typing import Any
lazy import json

import msgspec

from dsh_tui.messages import msg

type Json = dict[str, Any]

ANY = msgspec.json.Decoder()
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Malformed(ValueError):
    """Not JSON, or not of the expected shape."""


def decode[T](decoder: msgspec.json.Decoder[T], text: bytes | msgspec.Raw) -> T:
    """For reading: a lone surrogate becomes U+FFFD, which has the same length."""
    try:
        return decoder.decode(text)
    except msgspec.ValidationError as error:
        raise Malformed(str(error)) from None
    except ValueError, RecursionError, msgspec.DecodeError:
        mended = re.sub("[\ud800-\udfff]", "\ufffd", _dumps(_loads(bytes(text).decode("utf-8-sig", "replace"))))
    try:
        return decoder.decode(mended)
    except (RecursionError, msgspec.DecodeError) as error:
        raise Malformed(str(error)) from None


def well_formed(line: bytes) -> bytes:
    """A row that any JSON tool accepts. One that already is stays the bytes it was."""
    text = line.decode("utf-8-sig", "replace").replace("\r", "").encode()
    try:
        _FIELDS.decode(text)
    except RecursionError, msgspec.DecodeError:
        return msgspec.json.encode(decode(_FIELDS, text)) + b"\n"
    return text


def _loads(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Malformed(str(error)) from None


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=lambda raw: _loads(bytes(raw)))


def load(text: bytes | msgspec.Raw) -> Any:
    """For rewriting: nothing is altered."""
    try:
        return ANY.decode(text)
    except ValueError, RecursionError, msgspec.DecodeError:
        return _loads(bytes(text))


def dump(value: object) -> bytes:
    """The inverse of `load`. Two halves of a pair that became neighbours are written as one character."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        paired = _dumps(value).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return paired.encode("utf-8", "backslashreplace")


def fields(text: bytes | msgspec.Raw) -> dict[str, msgspec.Raw]:
    """An object's members, left as the bytes they are, so that one can change while the others stay."""
    try:
        return _FIELDS.decode(text)
    except ValueError, RecursionError, msgspec.DecodeError:
        value = _loads(bytes(text))
    if not isinstance(value, dict):
        raise Malformed(msg("not a JSON object"))
    return {key: msgspec.Raw(dump(member)) for key, member in value.items()}
