"""Every action of the app, declared once. Keys, footer, help, palette and the manual's table come from here."""

import re
from typing import NamedTuple

from dsh_tui.errors import BadSettings


class Action(NamedTuple):
    id: str
    keys: str  # separated by spaces; the first is the one shown
    label: str
    help: str
    changes: bool = False  # --read-only removes it


GROUPS = {
    "Moving": (
        Action("down", "j down", "down", "Move down"),
        Action("up", "k up", "up", "Move up"),
        Action("page_down", "pagedown ctrl+f ctrl+d", "page down", "Move a page down"),
        Action("page_up", "pageup ctrl+u", "page up", "Move a page up"),
        Action("top", "g home", "top", "Go to the top"),
        Action("bottom", "G end", "bottom", "Go to the bottom, and follow a live transcript"),
        Action("open", "enter", "open", "Open the row, or unfold the transcript's entry"),
        Action("back", "escape", "back", "Cancel work, go back, or clear the filter or marks"),
        Action("pane", "tab shift+tab", "pane", "Switch between the list and the detail"),
        Action("next", "] right", "next", "Next tab, group or period"),
        Action("previous", "[ left", "previous", "Previous tab, group or period"),
    ),
    "Views": (
        Action("sessions", "1", "Sessions", "Show the sessions"),
        Action("usage", "2", "Usage", "Show tokens and cost"),
        Action("cleanup", "3", "Cleanup", "Show the cleanup plan"),
        Action("archived", "4", "Archive", "Show the archive"),
        Action("log", "5", "Log", "Show every action, refusal and error"),
        Action("search", "f", "search", "Search all conversations"),
        Action("doctor", "d", "doctor", "Find out why a session, or DSH, will not open"),
        Action("settings", ",", "settings", "Change settings"),
    ),
    "Lists": (
        Action("filter", "/", "filter", "Filter a list, find in a transcript, or type a period"),
        Action("sort", "s", "sort", "Sort by the next column"),
        Action("reverse", "S", "reverse", "Reverse the order"),
        Action("mark", "space", "mark", "Mark the row, or tick it in a plan"),
        Action("mark_all", "*", "mark all", "Mark all rows, or none"),
        Action("fold", "o", "subagents", "Show or hide the row's subagents"),
        Action("zoom", "z", "zoom", "Give the whole width to the list, or to the detail"),
        Action("pause", "P", "pause", "Freeze the list, or let it run again"),
        Action("copy", "y", "copy id", "Copy the id, or the handoff"),
        Action("transcript", "t", "transcript", "Read the conversation"),
        Action("next_match", "n", "next match", "Go to the next match in a transcript"),
        Action("previous_match", "N", "previous match", "Go to the previous match"),
    ),
    "Usage and search": (
        Action("group", "b", "group by", "Group usage by day, week, month, project or model"),
        Action("span", "w", "period", "Choose how long the usage period is"),
        Action("measure", "c", "chart", "Chart tokens or cost"),
        Action("in_tools", "i", "tools", "Search tool input and output too"),
        Action("regex", "R", "regex", "Search by regular expression"),
        Action("match_case", "C", "case", "Tell upper from lower case"),
    ),
    "Changes": (
        Action("pin", "p", "pin", "Pin or unpin", True),
        Action("archive", "a", "archive", "Archive, with subagents", True),
        Action("restore", "r", "restore", "Restore from the archive", True),
        Action("delete", "D", "delete", "Delete for good", True),
        Action("vacuum", "v", "vacuum", "Make the log smaller", True),
        Action("vacuum_all", "V", "vacuum all", "Make every log smaller", True),
        Action("purge", "X", "purge backups", "Delete the backups of vacuums and repairs for good", True),
        Action("run", "x", "run", "Carry out the plan, or the repairs that lose nothing", True),
        Action("undo", "u", "undo", "Undo your last change, or the log's entry", True),
        Action("auto", "A", "auto", "Turn automatic cleanup on or off", True),
    ),
    "Getting the work out": (
        Action("handoff", "h", "handoff", "Hand the work to a fresh session"),
        Action("export", "e", "export", "Save the conversation, or the handoff, to a file", True),
        Action("edit", "E", "edit", "Open the handoff in your editor", True),
        Action("agent", "B", "by agent", "Have the session's agent write the handoff", True),
        Action("reopen", "O", "reopen", "Start a fresh session from the handoff", True),
    ),
    "The app": (
        Action("alert", "!", "go to alert", "Go to the session that needs you"),
        Action("theme", "T", "theme", "Switch to the next theme"),
        Action("demo", "m", "demo", "Try the demo, when there are no sessions"),
        Action("palette", ": ctrl+p", "commands", "Run any action by its name"),
        Action("help", "?", "help", "List the keys"),
        Action("repaint", "ctrl+l", "repaint", "Draw the whole screen again"),
        Action("suspend", "ctrl+z", "suspend", "Suspend to the shell"),
        Action("quit", "q ctrl+c", "quit", "Quit"),
    ),
}
ACTIONS = {action.id: action for group in GROUPS.values() for action in group}

_NAMED = "space|enter|escape|tab|backspace|delete|insert|up|down|left|right|home|end|pageup|pagedown|f[1-9]|f1[0-2]"
_KEY = re.compile(rf"\S|(?:(?:ctrl|alt|shift)\+)*(?:{_NAMED})|(?:(?:ctrl|alt)\+)+[a-z0-9]")
_SHOWN = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→", "pagedown": "pgdn", "pageup": "pgup"}


class Keymap:
    """A key that the user gives to one action is taken from the action that had it."""

    def __init__(self, remapped: dict[str, str]) -> None:
        self.actions = {
            key: action.id for action in ACTIONS.values() if action.id not in remapped for key in action.keys.split()
        }
        taken: dict[str, str] = {}
        for action_id, keys in remapped.items():
            if action_id not in ACTIONS:
                raise BadSettings(f"keys.{action_id} is not an action; the actions are {', '.join(ACTIONS)}")
            for typed in keys.split():
                key = typed if len(typed) == 1 else typed.lower().removesuffix(",")
                if not _KEY.fullmatch(key):
                    raise BadSettings(f'keys.{action_id} must be keys such as "x", "ctrl+x" or "f2 X", not "{typed}"')
                if taken.setdefault(key, action_id) != action_id:
                    raise BadSettings(f'keys.{action_id} and keys.{taken[key]} both have "{key}"')
        self.actions = taken | {key: each for key, each in self.actions.items() if key not in taken}

    def keys(self, action_id: str) -> list[str]:
        return [_SHOWN.get(key, key) for key, each in self.actions.items() if each == action_id]

    def key(self, action_id: str) -> str:
        return next(iter(self.keys(action_id)), "")
