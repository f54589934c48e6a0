"""What a command prints: results on stdout, and notes, progress and errors on stderr."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable
lazy import shutil

from dsh_tui.display.language import say, tr
from dsh_tui.errors import Failure
from dsh_tui.text import clean, one_line, shorten, without_token
lazy from dsh_tui.api import Activity, Skipped
lazy from dsh_tui.display import glyphs
lazy from dsh_tui.display.contract import encode
lazy from dsh_tui.messages import Text

_CODES = {
    "bold": "1",
    "muted": "2",
    "faint": "2",
    "accent": "36",
    "good": "32",
    "fair": "33",
    "poor": "35",
    "bad": "31",
}
_PIPED_WIDTH = 160
_QUIET_SECONDS = 0.4


class Terminal:
    def __init__(self, *, json: bool) -> None:
        self.json = json
        self._started = time.monotonic()
        self._shown_at = self._started
        self._progress_shown = False
        self._told = ""

    @property
    def width(self) -> int:
        return shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns

    def write(self, content: bytes) -> None:
        self.clear_progress()
        sys.stdout.buffer.write(content)

    def answer(self, value: object, error: Failure | None = None) -> None:
        envelope: dict[str, object] = {"ok": error is None}
        if error:
            envelope["error"] = {"code": error.code, "message": without_token(str(error))}
        self.write(encode(envelope if value is None else envelope | {"value": value}))

    def show(self, lines: Iterable[list[tuple[str, str]]]) -> None:
        coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

        def styled(text: str, role: str) -> str:
            codes = ";".join(_CODES[each] for each in role.split() if each in _CODES) if coloured else ""
            return f"\x1b[{codes}m{one_line(text)}\x1b[0m" if codes else one_line(text)

        text = "".join("".join([styled(*span) for span in line]).rstrip() + "\n" for line in lines)
        if glyphs.chosen("auto") == "ascii":
            text = text.translate(glyphs.TO_ASCII)
        self.write(text.encode(sys.stdout.encoding, "replace"))
        sys.stdout.flush()

    def print(self, text: Text, role: str = "") -> None:
        self.show([[(tr(text), role)]])

    def _to_stderr(self, text: str) -> None:
        with contextlib.suppress(OSError):  # a terminal that has gone must not stop a change halfway
            sys.stderr.write(text)
            sys.stderr.flush()

    def note(self, text: Text) -> None:
        self.clear_progress()
        self._to_stderr(clean(tr(text)) + "\n")

    def warn(self, text: Text) -> None:
        self.note(f"dsh-tui: {without_token(tr(text))}")

    def fail(self, failure: Failure) -> int:
        if self.json:
            self.answer(None, failure)
        else:
            self.warn(failure.message)
        return failure.status

    def note_left_out(self, entries: Iterable[Skipped]) -> None:
        for each in entries:
            path = one_line(each.path)
            if each.id:
                self.note(say("skipped part of {path}: {reason}", path=path, reason=each.reason))
            else:
                self.note(say("skipped {path}: {reason}", path=path, reason=each.reason))

    def observe(self, activity: Activity) -> None:
        """Progress appears only once the work has proved long, and sparingly where it cannot be overwritten."""
        now = time.monotonic()
        overwrites = sys.stderr.isatty()
        if now - self._started <= _QUIET_SECONDS or now - self._shown_at <= (0.1 if overwrites else 2):
            return
        text = one_line(tr(activity.doing))
        if activity.share is not None:
            text = say("{doing}: {share:.0%}", doing=text, share=activity.share)
        if text != self._told:
            self._to_stderr(f"\r\x1b[K{shorten(text, 70)}" if overwrites else f"{text}\n")
            self._shown_at = now
            self._progress_shown = overwrites
            self._told = text

    def clear_progress(self) -> None:
        if self._progress_shown:
            self._to_stderr("\r\x1b[K")
            self._progress_shown = False

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stderr.isatty()

    def ask(self, question: Text) -> bool:
        self.clear_progress()
        self._to_stderr(f"{clean(tr(question))} [y/N] ")
        return sys.stdin.readline().strip().lower() in ("y", "yes")
