"""Failures that are told to the user in words, each with its JSON code and exit status."""

import errno


class Failure(Exception):
    code = "failed"
    status = 1


class BadUsage(Failure):
    code = "usage"
    status = 2


class Refused(Failure):
    code = "refused"
    status = 3


class NotFound(Refused):
    code = "not-found"


class Cancelled(Failure):
    code = "cancelled"


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error) or type(error).__name__


def is_disk_full(error: BaseException | None) -> bool:
    """Whether the error, or one that caused it, is a full disk or a used-up quota."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return error is not None and is_disk_full(error.__cause__)
