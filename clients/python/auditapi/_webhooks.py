"""Webhooks, the destinations of notices, and the deliveries of both."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack

from . import types
from ._read import Read
from ._resources import Resources, path_of
from ._scope import changed, members, one, to_query
from ._transport import Transport

T = TypeVar("T")
DeliveryState = Literal["pending", "parked", "delivered", "discarded", "purged"]


class WebhookOptions(TypedDict, total=False):
    """What a webhook's requests have."""

    fields: Sequence[str]
    format: Literal["standard", "ndjson", "splunk", "datadog", "otlp"]
    batch: int
    headers: Mapping[str, str]


class Endpoints(Generic[T]):
    """The calls that webhooks and destinations share. They need admin. One that changes something is never retried."""

    def __init__(self, transport: Transport, path: str) -> None:
        self._transport = transport
        self._path = path

    def get(self, id: str) -> T:
        """Return one as it is now."""
        found: T = self._transport.json(path_of(self._path, id))
        return found

    def deliveries(self, id: str, state: DeliveryState | None = None) -> list[types.Delivery]:
        """Return its deliveries, or those in a state.

        States change, so there is no total to check: it follows the cursor to its end.
        """
        query = changed({}, limit=200, include_total=False, state=state)
        found: list[types.Delivery] = []
        while True:
            page = self._transport.json(f"{path_of(self._path, id)}/deliveries", query)
            found += page["items"]
            if not page["next_cursor"]:
                return found
            query = changed(query, cursor=page["next_cursor"])

    def list(self) -> Read[T]:
        """Return a read of them all, oldest first."""
        return Read(Resources(self._transport, self._path))

    def retry(self, id: str, seq: int) -> types.Delivery:
        """Start a delivery's attempts afresh, even if it was delivered."""
        return self._change("POST", id, f"/deliveries/{seq:d}:retry")

    def discard(self, id: str, seq: int) -> types.Delivery:
        """Give up on a delivery that is pending or parked."""
        return self._change("POST", id, f"/deliveries/{seq:d}:discard")

    def retry_parked(self, id: str) -> int:
        """Retry all that are parked, and return how many events or notices they have."""
        return self._change("POST", id, "/deliveries:retry")["count"]

    def discard_parked(self, id: str) -> int:
        """Discard all that are parked, and return how many events or notices they had."""
        return self._change("POST", id, "/deliveries:discard")["count"]

    def _change(self, method: str, id: str, action: str = "", body: object = None) -> Any:
        return self._transport.change(method, path_of(self._path, id) + action, body)


class Webhooks(Endpoints[types.Webhook]):
    def __init__(self, transport: Transport) -> None:
        super().__init__(transport, "/v1/webhooks")

    def create(
        self,
        url: str,
        *,
        scope: types.EventScope | None = None,
        after_seq: int | None = None,
        **options: Unpack[WebhookOptions],
    ) -> types.Webhook:
        """Make a webhook, and return it with its secret. The scope may have a log and filters."""
        query = to_query(scope or {})
        body = members(url=url, log=one(query, "log"), scope=changed(query, log=None), after_seq=after_seq, **options)
        return self._transport.change("POST", self._path, body)

    def edit(
        self,
        id: str,
        *,
        url: str | None = None,
        scope: types.EventScope | None = None,
        **options: Unpack[WebhookOptions],
    ) -> types.Webhook:
        """Replace what is given. A new url drops the headers, unless they are given again.

        From then on the webhook stops when the client's key expires.
        """
        filters = None if scope is None else to_query(scope)
        return self._change("PATCH", id, body=members(url=url, scope=filters, **options))

    def pause(self, id: str) -> types.Webhook:
        """Have its events wait in the log."""
        return self._change("POST", id, ":pause")

    def resume(self, id: str) -> types.Webhook:
        """Have one that is paused or disabled go on. From then on it stops when the client's key expires."""
        return self._change("POST", id, ":resume")

    def rotate_secret(self, id: str, overlap: str = "24h") -> types.Webhook:
        """Return it with a new secret. The old one signs too for the overlap."""
        return self._change("POST", id, ":rotateSecret", {"overlap": overlap})

    def delete(self, id: str) -> types.Webhook:
        """Remove one and its deliveries, and return how it stood."""
        return self._change("DELETE", id)
