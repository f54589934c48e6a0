"""What we say to an agent, and how to recognise it in a log."""

from pathlib import Path

from dsh_tui.projection.summary import HANDOFF_MARK

_REQUEST = "Write a handoff for another agent, who will carry on this work in a fresh session with no memory of it."


def request(path: Path) -> str:
    return (
        f"{_REQUEST} Put it in the file {path}. If that file exists, read it first and then replace it. Cover the task "
        "and the user's instructions in their own words, what is done, what was tried and failed, decisions and their "
        "reasons, the files that matter, and the exact next steps. Leave out keys and tokens. Change no other file, "
        "and do none of the work itself."
    )


def is_request(prompt: str) -> bool:
    return prompt.startswith(_REQUEST)


def continuation(session_id: str, path: Path) -> str:
    return f"Read {path} and continue the work that it describes. {HANDOFF_MARK}{session_id}."


def continues_from(prompt: str, file_name: str) -> bool:
    return HANDOFF_MARK in prompt and f"{file_name} and continue" in prompt
