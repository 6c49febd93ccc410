import contextlib
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime

from ._errors import Error, invalid, unexpected
from ._json import is_integer
from ._transport import Transport
from .types import Appended, NewEvent


def append(transport: Transport, events: Iterable[NewEvent]) -> Appended:
    """Send events, each with an id, and require the answer to acknowledge exactly those."""
    if isinstance(events, Mapping):
        raise invalid("events must be a list of events")
    body = [{**event, "id": _new_id(event) if event.get("id") is None else event.get("id")} for event in events]
    ids = [str(event["id"]).lower() for event in body]
    try:
        answer = transport.json("/v1/events", body=body)
        counts = answer.get("accepted"), answer.get("duplicates")
        if answer.get("ids") != ids or not all(is_integer(n) and n >= 0 for n in counts) or sum(counts) != len(ids):
            raise unexpected("it does not acknowledge the events that were sent")
    except Error as error:
        error.ids = ids
        raise
    return answer


def _new_id(event: NewEvent) -> str:
    """Return a UUIDv7 with the event's own time, by which the server finds the event fastest."""
    time, milliseconds = event.get("timestamp"), 0
    with contextlib.suppress(ValueError, TypeError):  # The server judges the timestamp.
        time = time if isinstance(time, datetime) else datetime.fromisoformat(time)
        milliseconds = max(int(time.replace(microsecond=0).timestamp()) * 1000 + time.microsecond // 1000, 0)
    random = uuid.uuid4().hex  # It has the variant bits in place.
    return str(uuid.UUID(f"{milliseconds:012x}7{random[13:]}"))
