"""What the mock model is told to say."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """One tool call."""

    name: str
    args: Json


@dataclass(frozen=True)
class Reply:
    """The answer to one model request."""

    text: str = ""
    reasoning: str = ""
    calls: tuple[Call, ...] = ()
    status: int = 200  # anything else is served as a provider error
    error: str = ""  # the provider's message
    cut: bool = False  # drop the connection halfway through the stream
    stall: bool = False  # go silent halfway through the stream
    waits: str | None = None  # approval or question: its call blocks on a user who never answers

    @property
    def complete(self) -> bool:
        return self.status == 200 and not self.cut and not self.stall

    @property
    def ends_turn(self) -> bool:
        """A final answer, an error that DSH does not retry, or the last thing an abandoned turn saw."""
        return (self.complete and not self.calls) or self.status == 400 or self.stall or bool(self.waits)


OVERFLOW = Reply(status=400, error="This model's maximum context length has been exceeded.")
GRANTED = "The notes belong outside the sandbox."  # the one justification that the scripted user accepts


def write(path: str, content: str) -> Reply:
    return Reply(calls=(Call("write", {"file_path": path, "content": content}),))


def needs_approval(path: str, justification: str = "The file may be protected.") -> Reply:
    """A write that asks for wider access, which DSH puts to the user wherever the file is."""
    wider = {"sandbox_permissions": "danger-full-access", "justification": justification}
    call = Call("write", {"file_path": path, "content": "Approved.\n", **wider})
    return Reply(calls=(call,), waits=None if justification == GRANTED else "approval")


def asks(text: str = "Which database should the migration target?") -> Reply:
    question = {"id": "target", "question": text, "options": [{"label": "Staging"}, {"label": "Production"}]}
    return Reply(calls=(Call("ask_user_question", {"questions": [question]}),), waits="question")


@dataclass
class Script:
    """One session as the script sees it. A subagent's `id` is filled in at its first request."""

    scenario: str
    cwd: str
    id: str = ""
    title: str = "Untitled work"  # served if DSH asks the model for a title
    parent: str | None = None
    kind: str = "root"  # or one-shot, continuable, fork, user-fork
    background: bool = False  # held back until the parent's turn is over, so that turn counts are exact
    cache_hit: float = 1.0  # chance that a request finds its prefix in the provider's cache
    context_window: int | None = None  # None is DSH's default
    compaction_fails: bool = False
    replies: list[Reply] = field(default_factory=list)
