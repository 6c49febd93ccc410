"""A scope of one of the API's lists: how to fetch a page of it, and what each item must look like."""

import hashlib
import operator
from typing import Any, TypeAlias
from urllib.parse import urlencode

from ._errors import Error, incomplete, invalid, unexpected
from ._json import is_integer
from ._scope import Query, changed, number, one
from ._transport import Transport

Key: TypeAlias = Any
"""An item's place in a list: its seq, or its timestamp and then its id or seq as one text."""


class Shape:
    """A form of text, in which 0 stands for any digit. It checks a page several times faster than a pattern does."""

    def __init__(self, form: str, digits: str) -> None:
        self._line, self._zeroed = f"{form}\n", str.maketrans(digits, "0" * len(digits))

    def fits(self, texts: list[str]) -> bool:
        return "\n".join([*texts, ""]).translate(self._zeroed) == self._line * len(texts)


# A server writes every time in UTC with six decimals and every id in lower case, so both sort as text.
TIME = Shape("0000-00-00T00:00:00.000000Z", "0123456789")
ID = Shape("00000000-0000-0000-0000-000000000000", "0123456789abcdef")

SORTS = ("-timestamp", "timestamp", "seq", "-timestamp,-seq", "timestamp,seq")

# The figures by which each list can be sorted too.
FIGURES = {
    "/v1/entities": ("event_count", "failure_count", "first_timestamp", "last_timestamp"),
    "/v1/flows": ("event_count", "failure_count", "duration_us", "start", "last_timestamp"),
}


class List:
    def __init__(self, transport: Transport, path: str, scope: Query, name: Query | None = None) -> None:
        self.sort = one(scope, "sort") or ("seq" if "after_seq" in scope else "-timestamp")
        figures, figure = FIGURES.get(path, ()), self.sort.removeprefix("-")
        self._figure = figure if figure in figures else None
        if self.sort not in SORTS and not self._figure:
            raise invalid(f"sort must be one of {', '.join(map(repr, SORTS + figures))}")
        self.query = changed(scope, sort=self.sort)
        # The digest binds a position to the list. It leaves out the server, so that a walk can go on at another.
        self.digest = hashlib.sha256(f"{path}?{urlencode(name or self.query, doseq=True)}".encode()).hexdigest()[:32]
        self._transport, self._path = transport, path

    def fetch(self, **paging: object) -> Any:
        """Return a page whose envelope is well formed."""
        page = self._transport.json(self._path, changed(self.query, **paging))
        has_items, has_cursor = type(page.get("items")) is list, isinstance(page.get("next_cursor", 0), str | None)
        if not (has_items and has_cursor and is_integer(page.get("as_of")) and page.get("fingerprint")):
            raise unexpected("it lacks items, next_cursor, as_of or fingerprint")
        if page.get("total_in_scope") is not None and not is_integer(page["total_in_scope"]):
            raise unexpected("total_in_scope is not an integer")
        return page

    def keys(self, page: Any) -> list[Key]:
        """Return the keys of a page's items, each of which must lie in the part of the scope that a key shows."""
        try:
            events = page["items"] if self._path == "/v1/events" else [item["sort_key"] for item in page["items"]]
            seqs: list[int] = [event["seq"] for event in events]
            times: list[str] = [event["timestamp"] for event in events]
            ids: list[str] = [event["id"] for event in events]
            if not (set(map(type, seqs)) <= {int} and TIME.fits(times) and ID.fits(ids)):
                raise _keyless()
        except (KeyError, TypeError):
            raise _keyless() from None
        if events and not (
            (number(self.query, "after_seq") or 0) < min(seqs)
            and max(seqs) <= page["as_of"]
            and self._bound("from", "") <= min(times)
            and max(times) < self._bound("to", "~")
        ):
            raise incomplete("an event lies outside the snapshot or the scope")
        if self._figure or "," in self.sort:
            figures = [_figure_text(item.get(self._figure)) if self._figure else "" for item in page["items"]]
            return [f"{figure}{time}{seq:016d}" for figure, time, seq in zip(figures, times, seqs, strict=True)]
        return seqs if self.sort == "seq" else list(map(operator.add, times, ids))

    def _bound(self, name: str, otherwise: str) -> str:
        if self._figure and self._path == "/v1/flows":  # The figure covers the whole flow, and so may the key.
            return otherwise
        text = one(self.query, name)
        return text if text and TIME.fits([text]) else otherwise


def _figure_text(value: object) -> str:
    """Return a count, a duration or a time as text that sorts as it does."""
    if isinstance(value, str) and TIME.fits([value]):
        return value
    if type(value) is int and value >= 0:
        return f"{value:019d}"
    raise unexpected("an item lacks the figure of the sort")


def _keyless() -> Error:
    return unexpected("an item lacks an id, a timestamp or a seq")
