"""Any number of items by id, in bounded requests.

Each id must come back in its place or be declared missing, so an id that a server drops is an error, and is never taken
for one that does not exist.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any
from uuid import UUID

from ._answers import check_snapshot
from ._errors import Error, IncompleteError, incomplete, invalid, unexpected
from ._scope import Query, changed, fields_of, members, number, one
from ._transport import Transport
from .types import EntityBatch, EntityKey, EventBatch

MAX_IDS = 500


def get_events(transport: Transport, ids: Iterable[str | UUID], scope: Query) -> EventBatch:
    if isinstance(ids, str):
        raise invalid("ids must be a list of ids")
    purged = False

    def fetch(ids: list[str]) -> Any:
        nonlocal purged
        body = members(ids=ids, fields=fields_of(scope))
        answer = transport.json("/v1/events:batchGet", changed(scope, fields=None), body)
        purged |= answer.get("purged") is True
        return answer

    items, missing = _get_all([str(id).lower() for id in ids], fetch, lambda event: event["id"], lambda id: id)
    return {"items": items, "missing": missing, "purged": purged}


def get_entities(transport: Transport, entities: Iterable[EntityKey], scope: Query) -> EntityBatch:
    """Pin each request after the first to the snapshot of the first."""
    query = changed(scope, fields=None, to=None, as_of=None, fingerprint=None, retained_only=None)
    snapshot: dict[str, Any] = {}
    purged = False

    def fetch(ids: list[EntityKey]) -> Any:
        nonlocal purged
        pinned = changed(scope, **snapshot)
        body = members(
            ids=ids,
            fields=fields_of(scope),
            to=one(scope, "to"),
            as_of=number(pinned, "as_of"),
            fingerprint=one(pinned, "fingerprint"),
            retained_only=one(scope, "retained_only") == "true",
        )
        answer = transport.json("/v1/entities:batchGet", query, body)
        check_snapshot(answer, pinned)
        if snapshot and answer["fingerprint"] != snapshot["fingerprint"]:
            raise IncompleteError("purged", "a purge has removed part of the scope since the first request; try again")
        snapshot.update(as_of=answer["as_of"], fingerprint=answer["fingerprint"])
        purged |= answer.get("purged") is True
        return answer

    def name_of(entity: Any) -> Hashable:
        return entity["type"], entity["id"]

    ids = [EntityKey(type=entity["type"], id=entity["id"]) for entity in entities]
    if not ids:
        return fetch(ids)
    items, missing = _get_all(ids, fetch, name_of, name_of)
    as_of, fingerprint = snapshot["as_of"], snapshot["fingerprint"]
    return {"items": items, "missing": missing, "as_of": as_of, "fingerprint": fingerprint, "purged": purged}


def _get_all(
    ids: list[Any],
    fetch: Callable[[list[Any]], Any],
    name_of_item: Callable[[Any], Hashable],
    name_of_id: Callable[[Any], Hashable],
) -> tuple[list[Any], list[Any]]:
    by_name = {name_of_id(id): id for id in ids}
    names = list(by_name)
    items: list[Any] = []
    missing: list[Any] = []
    done, size = 0, MAX_IDS
    while asked := names[done : done + size]:
        try:
            answer = fetch([by_name[name] for name in asked])
        except Error as error:
            if error.status != 413 or len(asked) == 1:
                raise
            size = len(asked) // 2
            continue
        try:
            found = [name_of_item(item) for item in answer.get("items", [])]
            declared = [name_of_id(id) for id in answer.get("missing", [])]
        except (KeyError, TypeError):
            raise unexpected("its items or missing ids are malformed") from None
        missing += (by_name[name] for name in _account(asked, found, declared))
        items += answer.get("items", [])
        done += len(asked)
        size = min(size + size // 8 + 1, MAX_IDS)  # Large items come in runs, so the size grows back slowly.
    return items, missing


def _account(asked: list[Hashable], found: list[Hashable], declared: list[Hashable]) -> list[Hashable]:
    """Check an answer against the ids that were asked for, and return its missing ids in their order."""
    absent = set(declared)
    missing: list[Hashable] = []
    for index, name in enumerate(asked):
        place = index - len(missing)
        if found[place : place + 1] != [name]:
            if name not in absent:
                raise incomplete(f"id {name} is neither in its place among the items nor missing")
            missing.append(name)
    if len(found) + len(missing) != len(asked) or len(missing) != len(declared):
        raise incomplete(f"{len(found)} items and {len(declared)} missing ids answer {len(asked)} ids")
    return missing
