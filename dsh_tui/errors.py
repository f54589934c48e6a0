"""Failures that are told to the user in words, each with its JSON code and exit status."""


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
