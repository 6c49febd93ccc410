"""For the type checker, which fails if one of the marked lines is no error."""

import auditapi


def report(events: auditapi.Complete[auditapi.Event]) -> int:
    return len(events) + events.items[0]["seq"]


def calls(client: auditapi.Client) -> None:
    read = client.events(outcome=["failure"], from_="-30d", metadata={"partner_id": "p-1"})
    report(read.all())
    report(read.page())  # pyright: ignore[reportArgumentType]
    report(read.page().items)  # pyright: ignore[reportArgumentType]
    report(next(read.batches()))  # pyright: ignore[reportArgumentType]
    report(read.all()[:200])  # pyright: ignore[reportArgumentType]
    report(auditapi.Complete[auditapi.Event](read.page().items))  # pyright: ignore[reportArgumentType]
    report(client.entities().all())  # pyright: ignore[reportArgumentType]
    client.events(outcome=["failed"])  # pyright: ignore[reportArgumentType]
    client.events(entity_id=None)  # pyright: ignore[reportArgumentType]
    client.events(limit=200)  # pyright: ignore[reportCallIssue]
