"""A small language for what a value must look like. A shape mends what it can, in place, and notes each flaw."""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple

from dsh_tui.dsh.admission.rules import Rule

type Flaws = list[tuple[Rule, str]]
type Shape = Callable[[Any, Flaws], bool]
"""Whether the value fits, once it is mended."""

_LARGEST = 2**53 - 1  # that JavaScript counts exactly


def is_whole(value: object) -> bool:
    return type(value) is int and -_LARGEST <= value <= _LARGEST


def is_count(value: object) -> bool:
    return type(value) is int and 0 <= value <= _LARGEST


def is_name(value: object) -> bool:
    return type(value) is str and value != ""


def where(test: Callable[[Any], bool]) -> Shape:
    return lambda value, _: test(value)


def one_of(*allowed: object) -> Shape:
    return lambda value, _: any(type(value) is type(each) and value == each for each in allowed)


def list_of(item: Shape, least: int = 0, most: int = _LARGEST) -> Shape:
    def fits(value: Any, flaws: Flaws) -> bool:
        return type(value) is list and least <= len(value) <= most and all(item(each, flaws) for each in value)

    return fits


def _of_type(wanted: type) -> Shape:
    return lambda value, _: type(value) is wanted


ANYTHING = where(lambda _: True)
TEXT = _of_type(str)
NAME = where(is_name)
WHOLE = where(is_whole)
COUNT = where(is_count)
POSITIVE = where(lambda value: is_count(value) and value > 0)
NUMBER = where(lambda value: type(value) in (int, float))
AMOUNT = where(lambda value: type(value) in (int, float) and value >= 0)
FLAG = _of_type(bool)
OBJECT = _of_type(dict)
TRUE = one_of(True)


class Maybe(NamedTuple):
    """A field that may be absent, and is taken out if it is wrong."""

    shape: Shape


class OrElse(NamedTuple):
    """A field that gets this value if it is absent or wrong."""

    shape: Shape
    default: object


type Field = Shape | Maybe | OrElse


def having(**fields: Field) -> Shape:
    """An object with these fields, and any others."""
    needed = [(key, field) for key, field in fields.items() if not isinstance(field, Maybe | OrElse)]
    optional = [(key, field.shape) for key, field in fields.items() if isinstance(field, Maybe)]
    checked = [(key, shape) for key, shape in optional if shape is not ANYTHING]
    defaulted = [(key, field.shape, field.default) for key, field in fields.items() if isinstance(field, OrElse)]

    def fits(value: Any, flaws: Flaws) -> bool:
        if type(value) is not dict:
            return False
        for key, shape in needed:
            if not (key in value and shape(value[key], flaws)):
                flaws.append((Rule.BAD_FIELD, key))
                return False
        for key, shape in checked:
            if key in value and not shape(value[key], flaws):
                flaws.append((Rule.BAD_FIELD, key))
                del value[key]
        for key, shape, default in defaulted:
            if not (key in value and shape(value[key], flaws)):
                flaws.append((Rule.BAD_FIELD, key))
                value[key] = copy(default)
        return True

    return fits


def only(**fields: Field) -> Shape:
    """An object with these fields and no others."""
    has_them = having(**fields)
    allowed = frozenset(fields)

    def fits(value: Any, flaws: Flaws) -> bool:
        if not has_them(value, flaws):
            return False
        if not allowed.issuperset(value):
            for key in value.keys() - allowed:
                flaws.append((Rule.EXTRA_FIELD, key))
                del value[key]
        return True

    return fits


def by(key: str, variants: dict[str, dict[str, Field]], *, others_pass: bool = False) -> Shape:
    """An object whose `key` says which fields it has."""
    shapes = {name: only(**{key: ANYTHING}, **fields) for name, fields in variants.items()}

    def fits(value: Any, flaws: Flaws) -> bool:
        if type(value) is not dict or not is_name(value.get(key)):
            return False
        return shapes[value[key]](value, flaws) if value[key] in shapes else others_pass

    return fits


def all_of(*shapes: Shape) -> Shape:
    return lambda value, flaws: all(shape(value, flaws) for shape in shapes)
