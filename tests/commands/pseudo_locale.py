"""The pseudo-locale makes every translated letter a wide one, so an ASCII word is a value or was not translated.

What the logs say here is in Chinese, and ids are digits, which leaves few values to tell apart.
"""

import contextlib
import re

from dsh_tui import units
from dsh_tui.demo.writer import Call, usage
from dsh_tui.display.language import PSEUDO_VARIABLE, choose_language
from tests.cleanup import damage
from tests.cleanup.furnishing import add_records

VALUES = re.compile(
    "|".join(
        (
            r"`[^`]*`",  # which may be wrapped
            r"dsh-tui(?: [!-~]+)*",  # a command, with its arguments
            r"(?<!\w)--?[a-z][\w-]*",  # an option
            r"\b(?:ID|DIR|OLD|FILE|FILTER|TEXT|NAME|KEY|VALUE|COMMAND|[DN])\b",
            r"\{[a-z,]+\}|'[\w-]+'",  # the choices of an option
            r"\"[^\"]*\"",
            r"\b\w+(?:_\w+)+",  # a variable, or a setting without its section
            r"[!-~]*[/\\][!-~]*",  # a path
            r"\b[A-Za-z]\w*(?:\.\w+)+",  # a setting, or a file
            r"\b[a-z]+[:<>](?= |;|$)(?: [a-z]+[:<>])+",  # the terms of a filter
            r"\d ?(?:[kMG]?B|ms|[kMsmhd])\b|\d-W\d",
            r"deepseek[\w-]*|USD",
        )
    ),
    re.ASCII,
)


def converse(home, session_id, turns=3, age=40 * units.DAY, **header):
    writer = home.writer(session_id, age, cwd="/家/项目", **header)
    if "parentSession" in header:
        writer.descriptor("one-shot", "子任务")
    writer.title("标题")
    for _ in range(turns):
        writer.exchange("问题", "回答" * 200, usage(9000, 900, 50), [Call("工具", {}, "结果")])
    return writer


def furnish(home):
    plain = converse(home, "101", format=0)
    child = converse(home, "102", parentSession="101", origin="subagent")
    failed = converse(home, "103")
    failed.start_turn("问题")
    failed.end_turn("error", "500", "故障")
    stopped = converse(home, "104")
    stopped.compact("摘要", 5000, usage(100, 0, 50))
    stopped.start_turn("问题")
    stopped.end_turn("aborted")
    torn = converse(home, "105")
    broken = converse(home, "106")
    archived = converse(home, "107")
    blank = converse(home, "108", turns=0)
    damage.zeros_after(torn.path)
    damage.missing_events(broken.path)
    for writer in (plain, child, failed, stopped, torn, broken, archived, blank):
        writer.backdate()
    add_records(home, "101", "999")
    home.json("pin", "104")
    home.json("archive", "107")


@contextlib.contextmanager
def pseudo_locale(monkeypatch):
    monkeypatch.setenv(PSEUDO_VARIABLE, "1")
    yield
    monkeypatch.delenv(PSEUDO_VARIABLE)
    choose_language()


def english_in(text, values=()):
    return set(re.findall("[A-Za-z]+", VALUES.sub(" ", text))) - set(values)
