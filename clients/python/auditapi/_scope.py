from collections.abc import Iterable, Mapping
from datetime import date, datetime
from numbers import Integral
from typing import TypeAlias, cast
from uuid import UUID

from ._errors import Error, invalid
from ._json import time_text

Query: TypeAlias = dict[str, list[str]]


def to_query(scope: Mapping[str, object]) -> Query:
    """Refuse what a query would lose, and leave the rest for the server to judge."""
    query: Query = {}
    for name, given in scope.items():
        if name in ("limit", "cursor", "include_total"):
            raise invalid(f"{name} is no part of a scope; use page()")
        if name == "metadata":
            if not given:
                raise _empty(name)
            if not isinstance(given, Mapping):
                raise invalid("metadata must be a dict")
            for key, values in cast(Mapping[str, object], given).items():
                query.setdefault(f"metadata.{key}", []).extend(_texts(f"metadata.{key}", values))
        elif name == "fields" and not isinstance(given, str):
            paths = _texts(name, given)
            if any("," in path for path in paths):
                raise invalid("a field has a comma; give each path on its own")
            query[name] = [",".join(paths)]
        else:
            query.setdefault("from" if name == "from_" else name, []).extend(_texts(name, given))
    return dict(sorted(query.items()))


def is_collection(given: object) -> bool:
    # Looping over a DataFrame would give the names of its columns.
    flat = getattr(given, "ndim", 1) == 1
    return flat and isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _texts(name: str, given: object) -> list[str]:
    if not is_collection(given):
        return [_text(name, given)]
    texts = [_text(name, value) for value in cast(Iterable[object], given)]
    if not texts:
        raise _empty(name)
    # The order of a set differs between runs, and a position must not.
    return sorted(texts) if isinstance(given, set | frozenset) else texts


def _text(name: str, value: object) -> str:
    match value:
        case None | "":
            raise _empty(name)
        case str():
            return str.__str__(value)  # the value, and not the name, of a member of an enum
        case bool():
            return str(value).lower()
        case datetime():
            return time_text(value)
        case Integral() | date() | UUID():
            return str(value)
        case _:
            raise invalid(f"{name} must be a value or a list of values, and not a {type(value).__name__}")


def _empty(name: str) -> Error:
    return invalid(f"{name} is empty; give it a value, or leave it out")


def one(query: Query, name: str) -> str | None:
    """Return the value of a parameter that may have only one."""
    values = query.get(name, [])
    if len(values) > 1:
        raise invalid(f"{name} is given {len(values)} times; give it once")
    return values[0] if values else None


def number(query: Query, name: str) -> int | None:
    text = one(query, name)
    if text and not text.isdecimal():
        raise invalid(f"{name} must be a whole number")
    return int(text) if text else None


def fields_of(query: Query) -> list[str] | None:
    text = one(query, "fields")
    return text.split(",") if text else None


def changed(query: Query, **changes: object) -> Query:
    """Return a copy of a query in which each of changes is set or, if it has no value, removed."""
    kept = {name: values for name, values in query.items() if name not in changes}
    return kept | {name: [_text(name, value)] for name, value in changes.items() if value not in (None, "")}


def members(**given: object) -> dict[str, object]:
    """Return a body that has only the members with a value."""
    return {name: value for name, value in given.items() if value is not None}
