"""Typed values as msgpack, including the two kinds that msgpack itself cannot hold.

A path that is not UTF-8, and text from a log, can have a lone surrogate; a log can have a number of any size. Such a
value must arrive as it was, since a path is a key. It is rare, so only then is the slower form used.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.msgpack import Decoder, Ext

_PLAIN = b"p"
_ESCAPED = b"e"

_TEXT = 1
_NUMBER = 2

_SURROGATE = re.compile("[\ud800-\udfff]")
_PLAIN_NUMBERS = range(-(1 << 63), 1 << 64)


def encode(value: object) -> bytes:
    try:
        return _PLAIN + msgspec.msgpack.encode(value, enc_hook=_from_path)
    except UnicodeEncodeError, OverflowError:
        builtins = msgspec.to_builtins(value, builtin_types=[bytes], enc_hook=_from_path)
        return _ESCAPED + msgspec.msgpack.encode(_escaped(builtins))


def decode(data: bytes, expected: Any) -> Any:
    """`expected` is a type, a union or an alias. What does not fit it raises a `ValueError`."""
    body = memoryview(data)[1:]
    if data.startswith(_ESCAPED):
        builtins = msgspec.msgpack.decode(body, ext_hook=_unescaped)
        return msgspec.convert(builtins, expected, builtin_types=[bytes], dec_hook=_to_path)
    return _decoder(expected).decode(body)


@cache
def _decoder(expected: Any) -> Decoder[Any]:
    return Decoder(expected, dec_hook=_to_path)


def _from_path(value: object) -> str:
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent")


def _to_path(expected: type, value: Any) -> Path:
    if expected is Path:
        return Path(value)
    raise TypeError(f"a {expected.__name__} cannot be received")


def _escaped(value: object) -> object:
    match value:
        case str() if _SURROGATE.search(value):
            return Ext(_TEXT, value.encode("utf-8", "surrogatepass"))
        case int() if value not in _PLAIN_NUMBERS:
            return Ext(_NUMBER, hex(value).encode())
        case list() | tuple():
            return tuple(map(_escaped, value))  # which can be a key
        case dict():
            return {_escaped(key): _escaped(member) for key, member in value.items()}
    return value


def _unescaped(code: int, data: memoryview) -> str | int:
    return str(data, "utf-8", "surrogatepass") if code == _TEXT else int(bytes(data), 16)
