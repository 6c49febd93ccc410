import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from ._errors import incomplete, invalid
from ._list import List
from ._scope import Query, changed, number, one
from ._transport import Transport
from ._tripwire import Progress, Receipt, Tripwire
from .types import Event

T = TypeVar("T")

MAX_PAGE_SIZE = 200


@dataclass(frozen=True)
class Batch(Generic[T]):
    """A page that has passed the tripwire."""

    items: list[T]
    position: str
    """Text to store together with the work done on the items. It holds no filter and grants no access."""
    delivered: int
    """How many items of the walk lie before the position, these included."""
    done: bool
    """True if the walk has ended, and has added up."""
    receipt: Receipt


def to_batch(items: list[T], at: Progress) -> Batch[T]:
    return Batch(items, at.position(), at.delivered, at.cursor is None, at.receipt)


def walk(source: List, saved: Progress | None, page_size: int) -> Iterator[tuple[list[Any], Progress]]:
    """Yield each page after a saved point, or one empty page if nothing is left. The last has no cursor."""
    if not 1 <= page_size <= MAX_PAGE_SIZE:
        raise invalid(f"page_size must be from 1 to {MAX_PAGE_SIZE}")
    tripwire, at = Tripwire(source, saved), saved
    if at and not at.cursor:
        yield [], at
    while not at or at.cursor:
        page = source.fetch(limit=page_size, cursor=at and at.cursor)
        at = tripwire.admit(page)
        yield page["items"], at


def follow(
    transport: Transport, scope: Query, saved: Progress | None, page_size: int, poll_interval: float
) -> Iterator[Batch[Event]]:
    """Chain whole walks, each of which begins at the snapshot of the last."""
    if not poll_interval > 0:
        raise invalid("poll_interval must be above 0")
    if "as_of" in scope:
        raise invalid("a scope that is pinned with as_of cannot be followed")
    if one(scope, "sort") not in (None, "seq"):
        raise invalid("a log is followed in the order of seq")
    name = changed(scope, after_seq=None, fingerprint=None, sort=None, follow=True)
    after = (saved and saved.after) or (number(scope, "after_seq") or 0, one(scope, "fingerprint"))
    while True:
        seq, fingerprint = after
        source = List(transport, "/v1/events", changed(scope, after_seq=seq, fingerprint=fingerprint), name)
        for items, at in walk(source, saved, page_size):
            count, as_of = at.receipt.count, at.receipt.as_of
            if count > as_of - seq:
                raise incomplete(f"{count} items cannot lie between seq {seq} and as_of {as_of}")
            if items or (not saved and as_of > seq):
                yield to_batch(items, replace(at, after=(seq, fingerprint)))
            after = (as_of, at.receipt.fingerprint)
        if not saved:  # After a saved walk, the log may be far ahead.
            time.sleep(poll_interval)
        saved = None
