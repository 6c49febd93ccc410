from collections.abc import Sequence

from .types import ItemError


class Error(Exception):
    """A call that failed. Its message names the cause, and never holds the key."""

    code: str
    """The server's code, such as "forbidden", or one of the client's, such as "unexpected_answer"."""
    status: int | None = None
    """The HTTP status, if the server or a proxy refused the request."""
    errors: Sequence[ItemError] = ()
    """The items of the request that are at fault."""
    position: int | None = None
    """The character of the filter that is at fault, from 1."""
    retry_after: float = 0
    """For how many seconds the server asked to be left alone."""
    ids: Sequence[str] = ()
    """After an append, the ids that the events were sent with. Sending them again with these stores nothing twice."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return f"{self.args[1]} ({self.code})"


class IncompleteError(Error):
    """The answers do not add up, a purge overlaps the scope, or a file is not what its manifest describes."""


class InvalidError(Error, ValueError):
    """A scope, an event, a position or another argument is at fault."""


class UnavailableError(Error):
    """A passing fault outlasted the retries. The same call may succeed later."""


def error_for(status: int | None, code: str, detail: str) -> Error:
    """Rebuild a problem that the server has reported."""
    kind = Error
    if status in (429, 502, 503, 504):
        kind = UnavailableError
    elif status in (400, 415, 422):
        kind = InvalidError
    elif code in ("incomplete_read", "purged"):
        kind = IncompleteError
    error = kind(code, detail)
    error.status = status
    return error


def invalid(why: str) -> Error:
    return InvalidError("invalid_parameter", why)


def incomplete(why: str) -> Error:
    return IncompleteError("incomplete_read", f"incomplete read: {why}")


def unexpected(why: str, status: int | None = None) -> Error:
    return error_for(status, "unexpected_answer", f"the answer is not one that auditapi gives: {why}")


def cut_short() -> Error:
    return UnavailableError("unreachable", "the answer was cut short")
