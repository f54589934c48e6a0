"""Entries of a transcript, and hits of a search."""

import re

from dsh_tui import units
from dsh_tui.catalog.search import Match
from dsh_tui.display.lines import Line, fit, heading, spread, wrap
from dsh_tui.projection.transcript import Entry
from dsh_tui.text import plural

_PREVIEW_LINES = 2
_WRAPPING = re.compile(r"\s*|<(path|type)>.*|<content>")  # of a file that was read, which the call has named already
_EMPHASIS = re.compile(r"\*\*(.+?)\*\*|`([^`]+)`")
_LONGEST_SHOWN = 400_000


def snippet(match: Match, lead: int = 30) -> Line:
    before, text, after = (re.sub(r"\s+", " ", part) for part in (match.before, match.text, match.after))
    return [("…" * (len(before) > lead) + before[-lead:], ""), (text, "bold fair"), (after, "")]


def hit_line(match: Match, width: int) -> Line:
    return fit([(f"  {units.local(match.time)}  {match.role:7}", "muted"), *snippet(match)], width)


def _size(entry: Entry) -> str:
    return plural(entry.cut_lines or entry.text.count("\n") + 1, "line")


def _body(text: str, width: int, role: str, indent: int) -> list[Line]:
    lines = wrap(text[:_LONGEST_SHOWN].strip("\n"), width, role, indent)
    return lines + [[(" " * indent + "… export the session for the rest", "fair")]] * (len(text) > _LONGEST_SHOWN)


def _emphasised(line: Line) -> Line:
    (text, role), roles = line[0], ("", "bold", "second")
    return line if role else [(part, roles[at % 3]) for at, part in enumerate(_EMPHASIS.split(text)) if part]


def entry_lines(entry: Entry, width: int, whole: str | None) -> list[Line]:
    """Folded, unless given its whole text."""
    fold = "▸" if whole is None else "▾"
    if entry.role in ("prompt", "answer"):
        more = [[("  ▸ unfold for the rest", "muted")]] if entry.cut_lines and whole is None else []
        if entry.role == "answer":
            return [[], *map(_emphasised, _body(whole or entry.text, width, "", 0)), *more]
        title = spread([("❯ You", "bold accent")], [(units.local(entry.time, "%m-%d %H:%M"), "muted")], width)
        return [[], title, *_body(whole or entry.text, width, "bold", 2), *more]
    if entry.role == "ending":
        return wrap(f"✕ The turn ended: {entry.name}. {entry.text}", width, "bad" if entry.failed else "fair")
    if entry.role == "result":
        role = "bad" if entry.failed else "muted"
        if whole is not None:
            return _body(whole, width, role if entry.failed else "", 4)
        shown = [line for line in entry.text.split("\n") if not _WRAPPING.fullmatch(line)][:_PREVIEW_LINES] or [
            "(no output)"
        ]
        lines = [
            fit([("  └ " if index == 0 else "    ", "faint"), (line, role)], width) for index, line in enumerate(shown)
        ]
        return lines + [[(f"    ▸ {_size(entry)}", "muted")]] * bool(
            entry.cut_lines or entry.text.count("\n") >= _PREVIEW_LINES
        )
    if entry.role == "compaction":
        head = [
            [],
            [(text, "fair") for text, _ in heading(f"{fold} Compaction", width, units.local(entry.time, "%H:%M"))],
        ]
    elif entry.role == "call":
        head = [fit([("● ", "good"), (entry.name, "bold"), (" ", ""), (entry.subject, "")], width)]
    else:
        name = "reasoning" if entry.role == "reasoning" else f"context: {entry.name}"
        head = [
            fit([(f"{fold} {name} · ", "muted"), (entry.text[:200] if whole is None else _size(entry), "muted")], width)
        ]
    return head if whole is None else head + _body(whole, width, "muted", 2)
