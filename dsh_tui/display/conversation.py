"""Entries of a transcript, and hits of a search."""

import re

from dsh_tui import units
from dsh_tui.api import Match, TranscriptEntry
from dsh_tui.display import words
from dsh_tui.display.language import say, say_counted, tr
from dsh_tui.display.lines import Line, fit, heading, padded, spread, widest, wrap
from dsh_tui.display.words import word

_PREVIEW_LINES = 2
_WRAPPING = re.compile(r"\s*|<(path|type)>.*|<content>")  # of a file that was read, which the call has named already
_EMPHASIS = re.compile(r"\*\*(.+?)\*\*|`([^`]+)`")
_LONGEST_SHOWN = 400_000


def snippet(match: Match, lead: int = 30) -> Line:
    before, text, after = (re.sub(r"\s+", " ", part) for part in (match.before, match.text, match.after))
    if len(before) > lead:
        before = "…" + before[-lead:]
    return [(before, ""), (text, "bold fair"), (after, "")]


def hit_line(match: Match, width: int) -> Line:
    role = padded(word(words.ROLES, match.role), widest([words.ROLES["prompt"], words.ROLES["answer"]]) + 1)
    return fit([(f"  {units.local(match.time)}  {role}", "muted"), *snippet(match)], width)


def _size(entry: TranscriptEntry) -> str:
    return say_counted("{count:,} line", "{count:,} lines", entry.cut_lines or tr(entry.text).count("\n") + 1)


def _body(text: str, width: int, role: str = "", indent: int = 0) -> list[Line]:
    lines = wrap(text[:_LONGEST_SHOWN].strip("\n"), width, role, indent)
    if len(text) > _LONGEST_SHOWN:
        lines.append([(" " * indent + say("… export the session for the rest"), "fair")])
    return lines


def _emphasised(line: Line) -> Line:
    text, role = line[0]
    if role:
        return line
    roles = ("", "bold", "second")
    return [(part, roles[at % 3]) for at, part in enumerate(_EMPHASIS.split(text)) if part]


def _speech(entry: TranscriptEntry, width: int, whole: str | None) -> list[Line]:
    text = whole or tr(entry.text)
    lines: list[Line] = [[]]
    if entry.role == "answer":
        lines += map(_emphasised, _body(text, width))
    else:
        time = units.local(entry.time, "%m-%d %H:%M")
        lines.append(spread([(f"❯ {say('You')}", "bold accent")], [(time, "muted")], width))
        lines += _body(text, width, "bold", indent=2)
    if entry.cut_lines and whole is None:
        lines.append([(f"  ▸ {say('unfold for the rest')}", "muted")])
    return lines


def _result(entry: TranscriptEntry, width: int, whole: str | None) -> list[Line]:
    if whole is not None:
        return _body(whole, width, "bad" if entry.failed else "", indent=4)
    role = "bad" if entry.failed else "muted"
    rows = tr(entry.text).split("\n")
    first, *others = [row for row in rows if not _WRAPPING.fullmatch(row)][:_PREVIEW_LINES] or [say("(no output)")]
    lines = [fit([("  └ ", "faint"), (first, role)], width)]
    lines += [fit([("    ", "faint"), (row, role)], width) for row in others]
    if entry.cut_lines or len(rows) > _PREVIEW_LINES:
        lines.append([(f"    ▸ {_size(entry)}", "muted")])
    return lines


def _head(entry: TranscriptEntry, width: int, *, folded: bool) -> list[Line]:
    fold = "▸" if folded else "▾"
    if entry.role == "compaction":
        rule = heading(f"{fold} {say('Compaction')}", width, units.local(entry.time, "%H:%M"))
        return [[], [(text, "fair") for text, _ in rule]]
    if entry.role == "call":
        return [fit([("● ", "good"), (tr(entry.name), "bold"), (" ", ""), (entry.subject, "")], width)]
    name = say("reasoning") if entry.role == "reasoning" else say("context: {source}", source=entry.name)
    preview = tr(entry.text)[:200] if folded else _size(entry)
    return [fit([(f"{fold} {name} · ", "muted"), (preview, "muted")], width)]


def entry_lines(entry: TranscriptEntry, width: int, whole: str | None) -> list[Line]:
    """Folded, unless given its whole text."""
    if entry.role in ("prompt", "answer"):
        return _speech(entry, width, whole)
    if entry.role == "result":
        return _result(entry, width, whole)
    if entry.role == "ending":
        how = word(words.ENDINGS, tr(entry.name))
        ended = say("The turn ended: {how}. {detail}", how=how, detail=entry.text)
        return wrap(f"✕ {ended}", width, "bad" if entry.failed else "fair")
    if whole is None:
        return _head(entry, width, folded=True)
    return _head(entry, width, folded=False) + _body(whole, width, "muted", indent=2)
