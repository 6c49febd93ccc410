import json
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeGuard, cast
from uuid import UUID

from ._errors import cut_short, invalid, unexpected


def parse(data: bytes) -> Any:
    """Return the object in an answer. That it has the right members is for the caller to check."""
    if data[:1] not in (b"{", b""):
        raise unexpected("it is no JSON object")
    try:
        return json.loads(data)
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise cut_short() from None  # A proxy can cut a body without HTTP showing it.
    except ValueError:  # int() takes at most 4,300 digits, and an event may have more.
        return json.loads(data, parse_int=lambda digits: int(Decimal(digits)))


def encode(body: object) -> bytes:
    try:
        return json.dumps(body, allow_nan=False, ensure_ascii=False, separators=(",", ":"), default=_text).encode()
    except ValueError as error:
        raise invalid(f"the request cannot be written as JSON: {error}") from None


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return time_text(value)
    if isinstance(value, UUID):
        return str(value)
    raise ValueError(f"it holds a {type(value).__name__}")


def time_text(time: datetime) -> str:
    """Write a time as the server does."""
    if time.utcoffset() is None:
        raise invalid("a datetime has no time zone; give it one, as in datetime.now(UTC)")
    return time.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def is_integer(value: object) -> TypeGuard[int]:
    return type(value) is int  # A bool is an instance of int.


def is_list(value: object) -> bool:
    """Tell whether a value is an array of objects."""
    return type(value) is list and set(map(type, cast(list[object], value))) <= {dict}
