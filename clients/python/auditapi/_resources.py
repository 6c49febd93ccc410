from typing import Any
from urllib.parse import quote

from ._errors import unexpected
from ._json import is_integer
from ._list import Key, List
from ._transport import Transport

ALERTS = "/v1/alerts"
SCHEDULES = "/v1/report-schedules"


def path_of(resources: str, id: str) -> str:
    return f"{resources}/{quote(id, safe='')}"


class Resources(List):
    """A list of resources that change, such as alerts. It takes no scope, and comes in the order of seq."""

    def __init__(self, transport: Transport, path: str) -> None:
        super().__init__(transport, path, {"sort": ["seq"]})
        self.query = {}

    def keys(self, page: Any) -> list[Key]:
        try:
            seqs = [item["seq"] for item in page["items"]]
        except (KeyError, TypeError):
            seqs = [None]
        if not all(map(is_integer, seqs)):
            raise unexpected("an item lacks its seq")
        return seqs
