"""Put log text into Markdown so that it stays text: no link, image, heading or HTML can come of it."""

import re

from dsh_tui.text import clean_keeping_tabs, one_line


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def block(text: str) -> str:
    fence = _ticks(text, least=3)
    return f"{fence}text\n{clean_keeping_tabs(text).strip('\n')}\n{fence}"


def span(text: str) -> str:
    text = one_line(text).strip() or " "
    ticks = _ticks(text, least=1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"
