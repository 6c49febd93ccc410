import secrets
import ssl
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any, Self, Unpack
from urllib.parse import quote
from uuid import UUID

from . import _reports, types
from ._answers import check_changes, check_snapshot, check_sum, check_tree
from ._append import append
from ._batch_get import get_entities, get_events
from ._errors import incomplete
from ._json import parse
from ._list import List
from ._read import Read
from ._resources import ALERTS, SCHEDULES, Resources, path_of
from ._scope import changed, members, one, to_query
from ._transport import Transport
from ._tripwire import parse_position
from ._walk import MAX_PAGE_SIZE, Batch, follow
from ._webhooks import Endpoints, Webhooks


class Moment(types.GetScope, total=False):
    """When entities are looked at, and what is read of them."""

    to: str | date
    as_of: int
    fingerprint: str
    retained_only: bool


class Client:
    """Speaks to one server with one key. Threads may share it.

    A scope is given as keyword arguments, which are the API's parameters, with from_ for from. A filter matches any of
    its values. One that is [], "" or None is an error: it never widens to everything.

    timeout is the seconds that one try may take, and retry_budget is for how many seconds after its first failure a
    request may be tried again.
    """

    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout: float = 300,
        retry_budget: float = 5,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        self._transport = Transport(url, key, timeout, retry_budget, ssl_context)
        self.webhooks = Webhooks(self._transport)
        self.destinations = Endpoints[types.Destination](self._transport, "/v1/destinations")

    def close(self) -> None:
        """Close the idle connections now. The client can still be used."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def events(self, **scope: Unpack[types.EventScope]) -> Read[types.Event]:
        """Return a read of every event in scope."""
        return Read(List(self._transport, "/v1/events", to_query(scope)))

    def entities(self, **scope: Unpack[types.EntityScope]) -> Read[types.EntitySummary]:
        """Return a read of the distinct entities that have an event in scope."""
        return Read(List(self._transport, "/v1/entities", to_query(scope)))

    def flows(self, **scope: Unpack[types.FlowScope]) -> Read[types.FlowSummary]:
        """Return a read of the distinct flows that have an event in scope."""
        return Read(List(self._transport, "/v1/flows", to_query(scope)))

    def follow(
        self,
        position: str | None = None,
        *,
        page_size: int = MAX_PAGE_SIZE,
        poll_interval: float = 1,
        **scope: Unpack[types.EventScope],
    ) -> Iterator[Batch[types.Event]]:
        """Yield each event in scope once, in the order of seq, however late its timestamp, and then wait for more.

        With no position it starts after after_seq. When the log has grown by nothing in scope, a batch has only a new
        position.
        """
        return follow(self._transport, to_query(scope), parse_position(position), page_size, poll_interval)

    def event(self, id: str | UUID, **scope: Unpack[types.GetScope]) -> types.Event:
        """Return one event. For several, use batch_get."""
        event = self._transport.json(f"/v1/events/{quote(str(id), safe='')}", to_query(scope))
        if event.get("id") != str(id).lower():
            raise incomplete(f"event {event.get('id')} came in place of {id}")
        return event

    def batch_get(self, ids: Iterable[str | UUID], **scope: Unpack[types.GetScope]) -> types.EventBatch:
        """Account for any number of ids: each is once in "items" or in "missing", in the order of the request."""
        return get_events(self._transport, ids, to_query(scope))

    def entity_states(self, entities: Iterable[types.EntityKey], **moment: Unpack[Moment]) -> types.EntityBatch:
        """Return the latest event and the state of any number of entities, all from one snapshot."""
        return get_entities(self._transport, entities, to_query(moment))

    def event_stats(self, **scope: Unpack[types.EventStatsScope]) -> types.EventStats:
        """Count events by time and group. It raises unless the buckets add up to the total."""
        stats = self._summary("/v1/stats/events", scope)
        check_sum(stats, "buckets")
        return stats

    def flow_stats(self, **scope: Unpack[types.FlowStatsScope]) -> types.FlowStats:
        """Sum up the flows of each type. It raises unless they add up to the total."""
        stats = self._summary("/v1/stats/flows", scope)
        check_sum(stats, "flow_types")
        return stats

    def change_stats(self, **scope: Unpack[types.ChangeStatsScope]) -> types.ChangeStats:
        """Say what the events in scope changed, and how often the changed entities failed before and after."""
        stats = self._summary("/v1/stats/changes", scope)
        check_changes(stats)
        return stats

    def flow_tree(self, **scope: Unpack[types.FlowTreeScope]) -> types.FlowTree:
        """Return a flow and all that it started. It raises if a flow or an event is missing."""
        tree = self._summary("/v1/flows:tree", scope)
        check_tree(tree, scope.get("events") not in (False, "false"))
        return tree

    def health(self, **scope: Unpack[types.HealthScope]) -> types.HealthHistory:
        """Return the history of the tenant's backlogs and rates, or of a site's. It needs `admin`."""
        history: types.HealthHistory = self._transport.json("/v1/stats/health", to_query(scope))
        return history

    def _summary(self, path: str, scope: Mapping[str, object]) -> Any:
        query = to_query(scope)
        answer = self._transport.json(path, query)
        check_snapshot(answer, query)
        return answer

    def append(self, events: Iterable[types.NewEvent]) -> types.Appended:
        """Store up to 10,000 events, all or none, and return once they are durable.

        An event without an id is sent with a new one, the same in every try, so that a retry stores nothing twice. The
        arguments stay as they are.
        """
        return append(self._transport, events)

    def start_run(
        self,
        resource: types.ReportResource = "events",
        *,
        format: types.ReportFormat = "csv",
        expires_in: int | None = None,
        idempotency_key: str | None = None,
        **scope: Unpack[types.ExtractScope],
    ) -> types.ReportRun:
        """Fix the snapshot of an extract, and queue it. It needs the export permission.

        The result is kept for expires_in seconds, or 30 days. A later call with the same idempotency_key and extract
        returns the same run; a call's own retries do that in any case.
        """
        body = _reports.to_body(resource, format, to_query(scope)) | members(expires_in=expires_in)
        headers = {"Idempotency-Key": idempotency_key or secrets.token_hex(16)}
        return self._transport.send("/v1/report-runs", parse, body=body, headers=headers)

    def run(self, id: str) -> types.ReportRun:
        """Return a run as it is now."""
        return self._transport.json(_reports.run_path(id))

    def await_run(self, id: str) -> types.ReportRun:
        """Return a run once it has succeeded, and raise if it ends otherwise."""
        return _reports.await_run(self._transport, id)

    def cancel_run(self, id: str) -> types.ReportRun:
        """End a run that has neither succeeded nor failed."""
        return self._transport.json(f"{_reports.run_path(id)}:cancel", body={})

    def download(self, id: str, file: _reports.Sink) -> types.Manifest:
        """Write the result of a run to a file, and return its manifest once length and SHA-256 agree."""
        return _reports.download(self._transport, id, file)

    def export(
        self,
        file: _reports.Sink,
        resource: types.ReportResource = "events",
        *,
        format: types.ReportFormat = "csv",
        **scope: Unpack[types.ExtractScope],
    ) -> types.Manifest:
        """Give the file and the manifest that a run would. It needs only read, and the server stores nothing."""
        return _reports.export(self._transport, _reports.to_body(resource, format, to_query(scope)), file)

    def create_alert(
        self,
        name: str,
        *,
        window: str,
        above: int | None = None,
        below: int | None = None,
        scope: types.EventScope | None = None,
        group_by: str | None = None,
        to: Iterable[types.Address] = (),
    ) -> types.Alert:
        """Make an alert, with either above or below. The scope may have a log and filters. It needs a key with admin.

        It is never retried, since that might make two.
        """
        query = to_query(scope or {})
        body = members(name=name, window=window, above=above, below=below, group_by=group_by, to=list(to))
        body |= members(log=one(query, "log"), scope=changed(query, log=None))
        return self._transport.change("POST", ALERTS, body)

    def alerts(self) -> Read[types.Alert]:
        """Return a read of every alert, oldest first."""
        return Read(Resources(self._transport, ALERTS))

    def alert(self, id: str) -> types.Alert:
        """Return an alert as it is now."""
        return self._transport.json(path_of(ALERTS, id))

    def delete_alert(self, id: str) -> types.Alert:
        """Remove an alert, and return how it stood."""
        return self._transport.change("DELETE", path_of(ALERTS, id))

    def create_schedule(
        self,
        every: str,
        resource: types.ReportResource = "events",
        *,
        name: str | None = None,
        timezone: str | None = None,
        start: str | date | None = None,
        grace: str | None = None,
        scope: types.ExtractScope | None = None,
        format: types.ReportFormat = "csv",
        expires_in: int | None = None,
        to: Iterable[types.Address] = (),
    ) -> types.ReportSchedule:
        """Make a report run for each whole "day", "week" or "month". It is never retried, since that might make two."""
        body = _reports.to_body(resource, format, to_query(scope or {}))
        body |= members(every=every, name=name, timezone=timezone, start=start and str(start), grace=grace)
        return self._transport.change("POST", SCHEDULES, body | members(expires_in=expires_in, to=list(to)))

    def schedules(self) -> Read[types.ReportSchedule]:
        """Return a read of every report schedule that the key may manage, oldest first."""
        return Read(Resources(self._transport, SCHEDULES))

    def schedule(self, id: str) -> types.ReportSchedule:
        """Return a report schedule as it is now."""
        return self._transport.json(path_of(SCHEDULES, id))

    def delete_schedule(self, id: str) -> types.ReportSchedule:
        """Remove a report schedule, and return how it stood. Its runs stay."""
        return self._transport.change("DELETE", path_of(SCHEDULES, id))
