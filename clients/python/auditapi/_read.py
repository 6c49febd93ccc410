from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, final, overload

from ._list import List
from ._tripwire import Receipt, check_count, parse_position, receipt_of
from ._walk import MAX_PAGE_SIZE, Batch, to_batch, walk

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """Part of a list, for a screen. It claims no completeness."""

    items: list[T]
    next_cursor: str | None
    total_in_scope: int | None
    as_of: int
    fingerprint: str
    purged: bool
    unjudged: int


@dataclass(frozen=True)
class _FinishedWalk(Generic[T]):
    items: tuple[T, ...]
    receipt: Receipt


@final
class Complete(Sequence[T]):
    """Every item of a scope.

    Only Read.all makes one, so a function that needs the whole set should take it in place of a list: a type checker
    then refuses a page, a slice and a list. pandas.json_normalize takes it as it is.
    """

    def __init__(self, finished: _FinishedWalk[T], /) -> None:
        if type(finished) is not _FinishedWalk:
            raise TypeError("only Read.all makes a Complete")
        self._finished = finished

    @property
    def items(self) -> tuple[T, ...]:
        """The items, in the order of the read."""
        return self._finished.items

    @property
    def receipt(self) -> Receipt:
        return self._finished.receipt

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        return self.items[index]

    def __repr__(self) -> str:
        return f"<Complete: {len(self)} items as of {self.receipt.as_of}>"


class Read(Generic[T]):
    """A read that has not run yet. Each method runs it anew, on the snapshot of that moment unless one is pinned."""

    def __init__(self, source: List) -> None:
        self._source = source

    def all(self, *, page_size: int = MAX_PAGE_SIZE) -> Complete[T]:
        """Return every item, or raise."""
        pages = list(walk(self._source, None, page_size))
        _, end = pages[-1]
        return Complete(_FinishedWalk(tuple(item for items, _ in pages for item in items), end.receipt))

    def count(self) -> int:
        """Return the exact number of items, without walking them."""
        return self.snapshot().count

    def snapshot(self) -> Receipt:
        """Return the count with the snapshot that was counted."""
        page = self._source.fetch(limit=0)
        receipt = receipt_of(page, self._source.query)
        check_count(len(page["items"]), receipt.count, page["next_cursor"])
        return receipt

    def __iter__(self) -> Iterator[T]:
        """Yield every item, in constant memory. They are provisional until the loop ends without an error."""
        for items, _ in walk(self._source, None, MAX_PAGE_SIZE):
            yield from items

    def batches(self, position: str | None = None, *, page_size: int = MAX_PAGE_SIZE) -> Iterator[Batch[T]]:
        """Yield the items a page at a time. A later call can go on from any batch, and the tripwire spans both."""
        for items, at in walk(self._source, parse_position(position), page_size):
            if items:
                yield to_batch(items, at)

    def page(self, *, limit: int = 50, cursor: str | None = None, include_total: bool = True) -> Page[T]:
        """Return one page, for a screen. Whatever must reach every item uses another method."""
        page = self._source.fetch(limit=limit, cursor=cursor, include_total=include_total)
        total, purged, unjudged = page.get("total_in_scope"), bool(page.get("purged")), page.get("unjudged", 0)
        return Page(page["items"], page["next_cursor"], total, page["as_of"], page["fingerprint"], purged, unjudged)
