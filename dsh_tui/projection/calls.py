"""What a tool call is about, in a few words."""

from dsh_tui.dsh.codec import ANY, Json, Malformed, decode
from dsh_tui.dsh.events import ToolCall

_TELLING = ("command", "file_path", "pattern", "path", "query", "url", "description", "prompt", "message")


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
