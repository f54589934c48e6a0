"""Stand-ins for our own symbols, for a font or a locale that lacks them. Each keeps its width."""

import locale
import os
import sys

_PAIRS = {
    "─╌▔▁–−╸": "-", "━": "=", "│┃▏▕▎": "|", "╭╮╰╯┌┐└┘┏┓┗┛├┤┬┴┼": "+", "█▉▊▋▌▍▐▀▄▂▃▅▆▇■": "#", "░·": ".", "…≈": "~",
    "●★☆✓": "*", "◆": "?", "○": "o", "✕×": "x", "◐↻": "%", "▸▶→↳❯≥": ">", "▾▼↓": "v", "▲↑": "^", "←": "<", "“”": '"',
    "¥": "Y", "▒": ":", "▓": "%",
}  # fmt: skip
TO_ASCII = {ord(symbol): plain for symbols, plain in _PAIRS.items() for symbol in symbols}


def chosen(setting: str) -> str:
    """braille, blocks or ascii. The Linux console's font has no braille."""
    if setting != "auto":
        return setting
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_CTYPE", "LANG"))
    encoding = locale.getencoding() if any(names) and sys.platform != "win32" else "utf-8"
    if "utf" not in encoding.lower():
        return "ascii"
    return "blocks" if os.environ.get("TERM") == "linux" else "braille"
