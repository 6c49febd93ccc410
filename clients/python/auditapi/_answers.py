"""The checks that one answer allows on its own."""

from typing import Any

from ._errors import IncompleteError, incomplete, unexpected
from ._json import is_integer, is_list
from ._scope import Query, number, one


def check_snapshot(answer: Any, query: Query) -> None:
    """Fail unless an answer is of the snapshot that its query pins, if any, and lacks nothing that was asked for."""
    as_of, pinned = answer.get("as_of"), number(query, "as_of")
    if not answer.get("fingerprint") or not is_integer(as_of):
        raise incomplete("the answer names no snapshot")
    if pinned not in (None, as_of):
        raise incomplete(f"as_of is {as_of}, but the scope pins {pinned}")
    if not isinstance(answer.get("purged"), bool | None):
        raise unexpected("purged is not true or false")
    if answer.get("purged") and one(query, "retained_only") != "true":
        raise IncompleteError("purged", "a purge has removed part of the scope; ask for retained_only, or narrow it")


def check_sum(answer: Any, member: str) -> None:
    parts, total = answer.get(member), answer.get("total_in_scope")
    if not is_list(parts) or not all(is_integer(part.get("count")) for part in parts):
        raise unexpected("it lacks its counts")
    if (counted := sum(part["count"] for part in parts)) != total:
        raise incomplete(f"the counts add up to {counted}, but total_in_scope is {total}")


def check_changes(stats: Any) -> None:
    paths, total = stats.get("paths"), stats.get("total_in_scope")
    if not is_list(paths) or not is_integer(total) or not all(is_integer(path.get("changes")) for path in paths):
        raise unexpected("it lacks its paths")
    if (most := max((path["changes"] for path in paths), default=0)) > total:
        raise incomplete(f"a path has {most} changes, but total_in_scope is {total}")


def check_tree(tree: Any, with_events: bool) -> None:
    """Fail if an event is missing, or a flow that one of them starts."""
    flows = tree.get("flows")
    if not is_list(flows) or (with_events and not all(is_list(flow.get("events")) for flow in flows)):
        raise unexpected("it lacks its flows or events")
    if not flows:
        raise incomplete("the tree has no root")
    if not with_events:
        return
    present = {flow.get("correlation_id") for flow in flows}
    for flow in flows:
        if len(flow["events"]) != flow.get("event_count"):
            raise incomplete(f"a flow of the tree has {len(flow['events'])} of its {flow.get('event_count')} events")
        for event in flow["events"]:
            target = event.get("target_flow", {}).get("correlation_id")
            if target and target not in present:
                raise incomplete(f"the tree lacks the flow that event {event.get('id')} starts")
