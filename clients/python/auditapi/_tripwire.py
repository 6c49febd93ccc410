"""The proof that a walk is whole.

Every page names the same snapshot and total, so the pages describe one set. Keys rise strictly, so no item comes twice.
And the walk ends exactly when the items number that total. The proof needs only a count and the last key, so it fits in
a position and can span a crash.
"""

import contextlib
import json
import operator
from collections import deque
from dataclasses import asdict, dataclass, replace
from typing import Any

from ._answers import check_snapshot
from ._errors import Error, InvalidError, incomplete
from ._json import is_integer
from ._list import Key, List
from ._scope import Query

CURSOR_MEMORY = 64  # A longer loop still trips the order or the count.


@dataclass(frozen=True)
class Receipt:
    """The snapshot of a read. A scope with this as_of and fingerprint reads the same items again, or fails."""

    count: int
    as_of: int
    fingerprint: str
    purged: bool
    """Whether a purge had removed items, which retained_only accepted."""
    unjudged: int = 0
    """For how many events the answer is in doubt, because it depends on values that have been erased."""


@dataclass(frozen=True)
class Progress:
    """A proof in progress. Its JSON is a position."""

    digest: str
    receipt: Receipt
    delivered: int
    cursor: str | None
    """None once the walk is whole."""
    last: Key
    after: tuple[int, str | None] | None = None
    """The seq, and its fingerprint, after which this walk of a followed log began."""

    def position(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))


def parse_position(position: str | None) -> Progress | None:
    """Read a saved position. None, or the empty text, is the start."""
    if position in (None, ""):
        return None
    with contextlib.suppress(Error, ValueError, LookupError, TypeError):
        saved = json.loads(position)
        at = Progress(**saved | {"receipt": Receipt(**saved["receipt"])})
        check_count(at.delivered, at.receipt.count, at.cursor)
        if min(at.delivered, at.receipt.as_of) >= 0 and (at.delivered > 0) == (at.last is not None):
            return at
    raise _unusable("the text is damaged")


def _unusable(why: str) -> Error:
    return InvalidError("invalid_position", f"unusable position: {why}")


class Tripwire:
    def __init__(self, source: List, at: Progress | None) -> None:
        if at and at.digest != source.digest:
            raise _unusable("it comes from a read with another scope, sort or fields")
        self._source, self._at = source, at
        self._cursors: deque[str | None] = deque(maxlen=CURSOR_MEMORY)

    def admit(self, page: Any) -> Progress:
        """Check a whole page before moving past it, so that no item of a faulty page is ever delivered."""
        keys = self._source.keys(page)
        receipt = receipt_of(page, self._source.query)
        before = self._at or Progress(self._source.digest, receipt, 0, None, None)
        _check_same(before.receipt, receipt)
        cursor = page["next_cursor"] or None
        self._cursors.append(before.cursor)
        if cursor and not keys:
            raise incomplete(f"an empty page has a cursor, after {before.delivered} items")
        if cursor and cursor in self._cursors:
            raise incomplete(f"a cursor came twice, after {before.delivered} items")

        delivered = before.delivered + len(keys)
        keys = [before.last, *keys] if before.delivered else keys
        in_order = list(map(operator.gt if self._source.sort[0] == "-" else operator.lt, keys, keys[1:]))
        if not all(in_order):
            i = in_order.index(False)
            fault = "repeats the one before it" if keys[i] == keys[i + 1] else "is out of order"
            raise incomplete(f"item {delivered - len(keys) + i + 2} {fault}")
        check_count(delivered, receipt.count, cursor)

        purged, unjudged = receipt.purged or before.receipt.purged, max(receipt.unjudged, before.receipt.unjudged)
        receipt = replace(receipt, purged=purged, unjudged=unjudged)
        self._at = Progress(before.digest, receipt, delivered, cursor, keys[-1] if keys else None)
        return self._at


def receipt_of(page: Any, query: Query) -> Receipt:
    """Return what a page claims of its walk, unless no whole read could rest on that."""
    count = page.get("total_in_scope")
    if not is_integer(count):
        raise incomplete("a page has no total_in_scope")
    if count < 0:
        raise incomplete(f"total_in_scope is {count}")
    check_snapshot(page, query)
    return Receipt(count, page["as_of"], page["fingerprint"], bool(page.get("purged")), page.get("unjudged", 0))


def _check_same(first: Receipt, later: Receipt) -> None:
    if later.count != first.count:
        raise incomplete(f"total_in_scope changed from {first.count} to {later.count}")
    if later.as_of != first.as_of:
        raise incomplete(f"as_of changed from {first.as_of} to {later.as_of}")
    if later.fingerprint != first.fingerprint:
        raise incomplete("the fingerprint changed")


def check_count(delivered: int, total: int, cursor: str | None) -> None:
    """Require a cursor exactly when items are left."""
    if delivered > total:
        raise incomplete(f"{delivered} items came, but total_in_scope is {total}")
    if delivered < total and not cursor:
        raise incomplete(f"the walk ended after {delivered} of {total} items")
    if delivered == total and cursor:
        raise incomplete(f"the walk goes on after all {total} items")
