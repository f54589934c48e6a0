"""The sessions that `record` can make DSH write."""

import contextlib
import re
import shutil
import sysconfig
import threading
import time
from collections.abc import Callable
from pathlib import Path

from .prose import Prose
from .script import GRANTED, OVERFLOW, Call, Reply, Script, needs_approval
from .stage import Stage


def _todos(items: list[str], finished: int) -> Call:
    states = ["completed"] * finished + ["in_progress"] + ["pending"] * len(items)
    return Call("todo_write", {"todos": [{"content": c, "status": s} for c, s in zip(items, states, strict=False)]})


def _read_new_file(s: Stage, text: str) -> Call:
    (s.drafts / "input.txt").write_text(text, encoding="utf-8")
    return Call("read", {"file_path": f"{s.drafts.name}/input.txt"})


def chat(s: Stage) -> None:
    with s.project("notes"):
        session = s.session("Questions about caching")
        for _ in range(s.count(4)):
            s.turn(session, s.prose.fill("When is it safe to {verb} a {adj} {noun}?"), Reply(s.prose.answer()))


def coding(s: Stage) -> None:
    with s.project("webshop"):
        session, draft = s.session("Fix the checkout totals"), f"{s.drafts.name}/totals.py"
        plan = [s.prose.fill("{verb} the {adj} {noun}") for _ in range(4)]
        failing = Call("bash", {"command": "echo '2 failed, 9 passed' >&2; exit 1", "description": "Run the tests"})
        s.turn(
            session,
            "Checkout totals are off by a cent. Find out why and fix it.",
            s.step(_todos(plan, 0)),
            s.step(s.look(), s.look(), Call("read", {"file_path": "src/no_such_file.py"})),
            s.step(failing),
            s.step(Call("write", {"file_path": draft, "content": "ROUNDING = 'down'\n" + s.prose.module(3)})),
            s.step(Call("edit", {"file_path": draft, "old_string": "'down'", "new_string": "'half-even'"})),
            s.done(),
        )
        for finished in (1, 2):
            s.turn(session, s.ask(), s.step(_todos(plan, finished)), *s.work(s.count(6)))


def compaction(s: Stage) -> None:
    with s.project("webshop", window=32_000):
        session = s.session("Audit every module")
        for _ in range(s.count(8)):
            large = Call("read", {"file_path": str(s.sources[-1])})  # over the size at which DSH prunes
            s.turn(session, s.ask(), s.step(large), *s.work(s.rng.randint(4, 9)))


def cold_cache(s: Stage) -> None:
    with s.project("billing"):
        session = s.session("Invoice export is slow", cache_hit=0.15)
        for _ in range(s.count(3)):
            s.turn(session, s.ask(), *s.work(4))


def _delegate(s: Stage, parent: Script, kind: str, background: bool) -> Script:
    prompt = s.prose.fill("Task {n}-{n}: {verb} the {adj} {noun} and report back.")
    child = Script(s.name, parent.cwd, parent=parent.id, kind=kind, background=background, replies=s.work(s.count(3)))
    s.mock.unborn[prompt] = child
    args: dict[str, object] = {"description": s.prose.fill("Review the {noun}"), "prompt": prompt}
    if kind == "one-shot":
        args["run_in_background"] = False
    call = Call("subagent_fork" if kind == "fork" else "subagent", args)
    s.turn(parent, s.ask(), s.step(call), *(s.done() for _ in range(1 + background)))
    return child


def subagents(s: Stage) -> None:
    with s.project("crawler"):
        parent = s.session("Split the review between agents")
        for _ in range(s.count(2)):  # 0.2 no longer has one-shot subagents
            _delegate(s, parent, "continuable" if s.setup.since(0, 2) else "one-shot", s.setup.since(0, 2))
        child = _delegate(s, parent, "continuable", background=True)
        child.replies += s.work(2)
        message = {"agent_id" if s.setup.since(0, 1, 5) else "subagent_id": child.id, "message": s.ask()}
        s.turn(parent, "Give the last agent one more job.", s.step(Call("send_message", message)), s.done(), s.done())


def fork(s: Stage) -> None:
    with s.project("crawler"):
        parent = s.session("Second opinion on the design")
        for _ in range(s.count(2)):
            s.turn(parent, s.ask(), *s.work(3))
        _delegate(s, parent, "fork", background=s.setup.since(0, 2))
        s.turn(parent, s.ask(), *s.work(2))


def retry(s: Stage) -> None:
    with s.project("billing"):
        session = s.session("Work through a provider outage")
        s.turn(session, s.ask(), Reply(status=503), Reply(status=429), *s.work(3))
        s.turn(session, s.ask(), Reply(s.prose.answer(), s.prose.thought(), cut=True), *s.work(2))
        s.turn(session, s.ask(), s.step(s.look()), Reply(status=400), ends="error")
        s.turn(session, s.ask(), *s.work(2))


def killed(s: Stage) -> None:
    def kill_when_stalled() -> None:
        s.mock.stalled.wait()
        time.sleep(1)  # let DSH write what it would have written by now
        s.kill()

    from deepseek_harness.errors import TransportClosedError

    with s.project("billing"):
        session = s.session("Migration cut short")
        s.turn(session, s.ask(), *s.work(s.count(3)))
        threading.Thread(target=kill_when_stalled, daemon=True).start()
        with contextlib.suppress(TransportClosedError):
            s.turn(session, s.ask(), s.step(s.look()), Reply(s.prose.answer(), s.prose.thought(), stall=True))


def unicode(s: Stage) -> None:
    with s.project("数据 管道🚀"):
        session = s.session("修复日志解析 🐛 テスト 한글")
        read = _read_new_file(s, "第一行\nｆｕｌｌ width\ne\u0301 👩‍👩‍👧 🇯🇵\nمرحبا\nline\u2028separator\u0085end\n")
        answer = Reply("已修复 ✅ 原因是换行符\u2028没有被处理。👩‍💻", "先看文件，再比较每一行的宽度。" * 9)
        s.turn(session, "修复日志解析 🐛 然后运行测试", s.step(read, _todos(["读取文件 📄", "补充测试"], 1)), answer)


def markup(s: Stage) -> None:
    noise = "[bold]loud[/] [/nope] [@click=x]y \\[ \x1b[31mred\x1b[0m \x1b[2J \x1b]0;retitled\x07 \x9b1m \r\x08\u202e"
    with s.project("[red]odd"):
        session = s.session(f"[/] {noise}")
        calls = (_read_new_file(s, noise), _todos([noise], 0), Call("[bold]no_such_tool[/]", {"[/]": noise}))
        s.turn(session, f"[/] {noise}", Reply(noise, noise, calls), Reply(noise, noise))


def surrogate(s: Stage) -> None:
    with s.project("notes"):
        session = s.session("Half an emoji \ud83d")
        read = _read_new_file(s, "x" * 1999 + "😀 tail\n")  # DSH cuts lines at 2000 UTF-16 units, inside this pair
        answer = Reply("It ends in \ud83d here.", "Only \ude00 is left.")
        s.turn(session, "Show me the long line.", s.step(read), answer)
        s.turn(session, s.ask(), s.done())


def approval(s: Stage) -> None:
    with s.project("deploy", user=True):
        decided, waiting = s.session("Publish the release notes"), s.session("Rotate the staging keys")
        s.turn(decided, s.ask(), s.step(s.look()), needs_approval(f"{s.drafts.name}/notes.txt", GRANTED), s.done())
        s.turn(waiting, s.ask(), *s.work(2))
        s.leave_waiting(waiting, "approval")
        s.kill()


def question(s: Stage) -> None:
    with s.project("deploy", user=True):
        session = s.session("Plan the migration")
        s.turn(session, s.ask(), *s.work(2))
        s.leave_waiting(session, "question")
        s.kill()


def user_fork(s: Stage) -> None:
    with s.project("crawler", user=True):
        parent = s.session("Two ways to schedule fetches")
        for _ in range(s.count(2)):
            s.turn(parent, s.ask(), *s.work(3))
        child = s.fork(parent, "The other way to schedule fetches")
        for session in (child, child, parent):
            s.turn(session, s.ask(), *s.work(2))


def stuck(s: Stage) -> None:
    """The provider refuses the prompt as too long, and the request for a summary with it."""
    with s.project("webshop"):
        session = s.session("Too long to go on")
        for _ in range(s.count(3)):
            s.turn(session, s.ask(), *(s.step(Call("read", {"file_path": str(p)})) for p in s.sources[:2]), s.done())
        session.compaction_fails = True
        for prompt in (s.ask(), "Please continue."):
            s.turn(session, prompt, OVERFLOW, ends="error")


def reopen(s: Stage, only: list[str]) -> None:
    """Add a turn to sessions already in the home; a newer release writes a new generation beside the old."""
    known = s.mock.ledger.sessions
    for session_id in only or [key for key, entry in known.items() if entry["kind"] == "root"]:
        cwd = known[session_id]["cwd"]
        s.mock.scripts[session_id] = session = Script(s.name, cwd, session_id)
        with s.project(str(Path(cwd).relative_to(s.setup.workspaces)), resume=session_id):
            s.turn(session, s.ask(), *s.work(s.count(3)))


def bulk(s: Stage) -> None:
    """Benchmark volume, with the standard library as source files and its manual as prose."""
    from pydoc_data.topics import topics

    s.prose = Prose(s.rng, re.findall(r"[A-Z][^.]{30,200}\.", " ".join(" ".join(topics.values()).split())))
    stdlib = Path(sysconfig.get_path("stdlib"))
    modules = [path for path in stdlib.glob("[a-z]*.py") if 2000 < path.stat().st_size < 40_000]
    for project, lengths in (("api", (5, 18, 60, 320)), ("etl", (8, 25, 90, 200)), ("cli", (12, 35, 45, 130))):
        with s.project(project):
            s.sources = [Path(shutil.copy(path, s.drafts)) for path in sorted(modules)]
            for left in map(s.count, lengths):
                session = s.session(s.prose.fill("Rework the {adj} {noun}"))
                while left:
                    steps = min(left, s.rng.randint(3, 25))
                    s.turn(session, s.ask(), *s.work(steps))
                    left -= steps


def _by_name(*plays: Callable[[Stage], None]) -> dict[str, Callable[[Stage], None]]:
    return {play.__name__.replace("_", "-"): play for play in plays}


STANDARD = _by_name(chat, coding, compaction, cold_cache, subagents, fork, retry, killed, unicode, markup, surrogate)
EXTRA = _by_name(approval, question, user_fork, stuck, bulk)  # not part of `all`
