"""Textual's bindings, from the one list of actions. An action's id is also the name of its `action_` method."""

from textual.binding import Binding, BindingType

from dsh_tui.display.actions import ACTIONS, Keymap

MOVING = ("down", "up", "page_down", "page_up", "top", "bottom")


def _joined(keys: list[str]) -> str:
    return ",".join("comma" if key == "," else key for key in keys)


def bind(*action_ids: str) -> list[BindingType]:
    """With priority, Textual runs them in the order of the keys, so each key finds what the one before it left."""
    return [Binding(_joined(ACTIONS[each].keys.split()), each, id=each, priority=True) for each in action_ids]


def overrides(keymap: Keymap) -> dict[str, str]:
    """For `App.set_keymap`. It cannot leave an action without a key, so such an action gets one that nobody has."""
    chosen = {each: [key for key, owner in keymap.actions.items() if owner == each] for each in ACTIONS}
    changed = {each: keys for each, keys in chosen.items() if keys != ACTIONS[each].keys.split()}
    return {each: _joined(keys) or f"no_key_for_{each}" for each, keys in changed.items()}
