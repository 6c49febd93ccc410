"""A client of auditapi. A read returns all of its scope or raises, and a write is stored once."""

from ._client import Client
from ._errors import Error, IncompleteError, InvalidError, UnavailableError
from ._filter import Filter, where
from ._read import Complete, Page, Read
from ._tripwire import Receipt
from ._walk import Batch
from .types import EntitySummary, Event, FlowSummary, NewEvent

__all__ = [
    "Batch",
    "Client",
    "Complete",
    "EntitySummary",
    "Error",
    "Event",
    "Filter",
    "FlowSummary",
    "IncompleteError",
    "InvalidError",
    "NewEvent",
    "Page",
    "Read",
    "Receipt",
    "UnavailableError",
    "where",
]
