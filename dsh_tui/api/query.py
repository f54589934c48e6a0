"""What all queries have in common: the type of their results."""

from msgspec import Struct


class Query[Result](Struct, frozen=True, tag=True):
    """A question that changes nothing. Each result says what it leaves out."""
