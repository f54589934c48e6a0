"""Fewer bytes on the wire. Textual restates both colours for each run of text, though a terminal remembers them."""

import re
from functools import lru_cache

from textual.driver import Driver

# A style, its text and the reset after it. Then, if another style comes next, the cursor moves before that.
_RUN = re.compile(r"\x1b\[([\d;]+)m([^\x1b]*)\x1b\[0m((?:\x1b\[\d+;\d+H)*(?=\x1b\[[\d;]+m[^\x1b]*\x1b\[0m))?")
_PARTS = re.compile(r"((?:[127];)*)(38;2(?:;\d+){3}|38;5;\d+|[39]\d);(48;2(?:;\d+){3}|48;5;\d+|4\d|10\d)")
_OFF = {"1": "22", "2": "22", "7": "27"}  # bold, dim and reverse


@lru_cache(4096)
def _change(before: str, after: str) -> str:
    old, new = _PARTS.fullmatch(before), _PARTS.fullmatch(after)
    if not (old and new):
        return f"\x1b[{'0;' * bool(before)}{after}m"
    had, has = (set(each[1].split(";")[:-1]) for each in (old, new))
    off = {_OFF[attribute] for attribute in had - has}
    on = has - had | {attribute for attribute in has if _OFF[attribute] in off}
    codes = [*sorted(off), *sorted(on), *(new[part] for part in (2, 3) if new[part] != old[part])]
    return f"\x1b[{';'.join(codes)}m" if codes else ""


def squeeze(output: str) -> str:
    """The same picture, with only the colours that change."""
    in_force = ""

    def restyle(run: re.Match[str]) -> str:
        nonlocal in_force
        style, text, onward = run.groups()
        start, in_force = _change(in_force, style), "" if onward is None else style
        return start + text + ("\x1b[0m" if onward is None else onward)

    return _RUN.sub(restyle, output)


def thrifty(driver: type[Driver]) -> type[Driver]:
    def write(self: Driver, data: str) -> None:
        driver.write(self, squeeze(data))

    return type(driver.__name__, (driver,), {"write": write})
