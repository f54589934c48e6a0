"""Half a character: DSH sends it on as it is, and the provider then refuses the request."""

import re
from typing import Any

_HALF = re.compile("[\ud800-\udfff]")
_PIECES = ("texts", "args", "argumentsDelta")  # a stream may well cut a character in two


def has_half(value: Any) -> bool:
    return bool(whole_characters(value) != value)


def whole_characters(value: Any) -> Any:
    """With U+FFFD for each half."""
    if type(value) is str:
        return value if value.isascii() else _HALF.sub("\ufffd", value)
    if type(value) is list:
        return [whole_characters(each) for each in value]
    if type(value) is dict and value.get("type") not in ("text-delta", "reasoning-delta"):
        return {key: each if key in _PIECES else whole_characters(each) for key, each in value.items()}
    return value


def was_refused(turn_reason: Any) -> bool:
    match turn_reason:
        case {"kind": "error", "error": {"status": 400 | 422} | {"code": "INVALID_REQUEST"}}:
            return True
    return False
