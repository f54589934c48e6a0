"""What a tool call is about, in a few words."""

import re

from dsh_tui.dsh.codec import ANY, Json, Malformed, decode
from dsh_tui.dsh.events import ToolCall

_TELLING = ("command", "file_path", "pattern", "path", "query", "url", "description", "prompt", "message")
_SPILL_NOTICE = re.compile(r"\(Omitted [^\n]*\Z")
_STILL_RUNNING = re.compile(r"^\[still running after \d+ms;", re.MULTILINE)
_MARKERS = re.compile(r"(?:\[(?:exit code: -?[1-9]\d*|killed by signal: \w+|timed out after \w+|stopped: .*)\]\s*)+\Z")


def arguments_of(call: ToolCall) -> Json:
    """A model can send any text as arguments."""
    try:
        value = decode(ANY, call.arguments.encode())
    except Malformed:
        return {}
    return value if isinstance(value, dict) else {}


def subject_of(call: ToolCall) -> str:
    arguments = arguments_of(call)
    if isinstance(todos := arguments.get("todos"), list):
        return " · ".join(str(todo.get("content", "")) for todo in todos if isinstance(todo, dict))
    return next((arguments[key] for key in _TELLING if isinstance(arguments.get(key), str)), call.arguments)


def trouble_of(output: str) -> str:
    """How a shell command ended if not well, as in "exit code 2". DSH flags no error, and says it in the last lines."""
    ending = _SPILL_NOTICE.sub("", output[-2000:].rstrip()).rstrip()
    if _STILL_RUNNING.search(ending):
        return "still running in the background"
    markers = _MARKERS.search(ending)
    return ", ".join(marker.replace(":", "") for marker in re.findall(r"\[(.+?)\]", markers[0])) if markers else ""
