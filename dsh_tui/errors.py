"""Failures that are told to the user in words, each with its JSON code and exit status."""

import errno

lazy from dsh_tui.messages import Message, Text, msg


class Failure(Exception):
    code = "failed"
    status = 1

    def __init__(self, message: Text = "") -> None:
        super().__init__(message)
        self.message = message


class BadUsage(Failure):
    code = "usage"
    status = 2


class BadSettings(Failure):
    code = "settings"
    status = 2


class Refused(Failure):
    code = "refused"
    status = 3


class NotFound(Refused):
    code = "not-found"


class Cancelled(Failure):
    code = "cancelled"


class NoHome(Failure):
    code = "no-home"


class NoPlace(Failure):
    """The user has to name a file to write to."""


class NoRoom(Failure):
    """A vacuum's new logs do not fit on the disk beside their originals."""


class DshFailure(Failure):
    """DSH itself refused, failed or could not be reached."""

    code = "dsh"


def describe(error: BaseException) -> Text:
    if error.args and isinstance(error.args[0], Message):
        return error.args[0]
    if isinstance(error, OSError) and error.strerror:
        return (
            msg("{cause}: {path}", cause=error.strerror, path=str(error.filename)) if error.filename else error.strerror
        )
    return str(error) or type(error).__name__


def is_disk_full(error: BaseException | None) -> bool:
    """Whether the error, or one that caused it, is a full disk or a used-up quota."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return error is not None and is_disk_full(error.__cause__)
