"""A whole scope as one file, which the server makes and signs."""

import hashlib
import time
from typing import Any, Protocol
from urllib.parse import quote

from ._errors import Error, IncompleteError, cut_short, error_for, incomplete, unexpected
from ._json import parse
from ._scope import Query, changed, fields_of, members
from ._transport import Transport
from .types import Manifest, ReportRun

RANGE_BYTES = 16 << 20  # what one request asks for, and so the most that a retry repeats


class Sink(Protocol):
    """A file that is open for bytes. What it has got is provisional until the call returns."""

    def write(self, piece: bytes, /) -> object: ...


def run_path(id: str) -> str:
    return f"/v1/report-runs/{quote(id, safe='')}"


def to_body(resource: str, format: str, query: Query) -> dict[str, object]:
    scope = changed(query, fields=None)
    if "after_seq" in scope:
        scope.setdefault("sort", ["seq"])
    return members(resource=resource, format=format, scope=scope, fields=fields_of(query))


def await_run(transport: Transport, id: str) -> ReportRun:
    began = time.monotonic()
    while (run := transport.json(run_path(id))).get("status") != "succeeded":
        if failure := run.get("error"):
            raise error_for(None, failure["code"], failure["detail"])
        if run.get("status") == "canceled":
            raise Error("canceled", f"report run {id} is canceled")
        if run.get("status") not in ("queued", "running"):
            raise unexpected("the run has no known status")
        # The pauses grow with the wait, so they add little to a run of any length.
        time.sleep(min(0.02 + (time.monotonic() - began) / 50, 2))
    return run


def download(transport: Transport, id: str, sink: Sink) -> Manifest:
    manifest = transport.json(f"{run_path(id)}/manifest")
    file = MeasuredFile(sink)
    while (size := min(RANGE_BYTES, manifest.get("bytes", 0) - file.bytes)) > 0:
        headers = {"Range": f"bytes={file.bytes}-{file.bytes + size - 1}"}
        piece = transport.send(f"{run_path(id)}/result", bytes, headers=headers)
        if len(piece) != size:
            raise unexpected(f"it has {len(piece)} bytes of a range of {size}")
        file.write(piece)
    return file.check(manifest)


def export(transport: Transport, body: dict[str, object], sink: Sink) -> Manifest:
    file, before = MeasuredFile(sink), -1
    indexes: list[str] = []
    while True:
        step, piece = transport.send("/v1/exports", _split, body=body)
        file.write(piece)
        if step.get("manifest"):
            return file.check(step["manifest"])
        done, total, cursor = step.get("rows_done", before), step.get("rows_total"), step.get("cursor")
        if not cursor or done <= before:
            raise incomplete(f"the export stopped at {done} of {total} rows")
        if "index" in step:
            indexes.append(step["index"])
        body, before = members(cursor=cursor, indexes=indexes if done == total else None), done


def _split(answer: bytes) -> tuple[Any, bytes]:
    """Take apart an answer of an export: a line of JSON, and then the next bytes of the file."""
    line, _, piece = answer.partition(b"\n")
    step = parse(line)
    if len(piece) < step.get("bytes", 0):
        raise cut_short()
    return step, piece


class MeasuredFile:
    def __init__(self, sink: Sink) -> None:
        self.bytes = 0
        self._hash, self._sink = hashlib.sha256(), sink

    def write(self, piece: bytes) -> None:
        self.bytes += len(piece)
        self._hash.update(piece)
        self._sink.write(piece)

    def check(self, manifest: Manifest) -> Manifest:
        """Return a manifest only if it describes what was written."""
        got, want = (self.bytes, self._hash.hexdigest()), (manifest.get("bytes"), manifest.get("sha256"))
        if got != want:
            message = "the file has {} bytes with SHA-256 {}, and its manifest says {} bytes with {}"
            raise IncompleteError("digest_mismatch", message.format(*got, *want))
        return manifest
