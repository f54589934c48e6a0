"""How commands name a session."""

from dsh_tui.text import one_line, shorten


def short_id(session_id: str, length: int = 8) -> str:
    return session_id.removeprefix("session-")[:length]


def label(session_id: str, title: str) -> str:
    return f"{short_id(session_id)}  {shorten(one_line(title), 50)}" if title else session_id
