"""One request: its connection, its time limit, its retries, and the error that it ends in."""

import contextlib
import json
import os
import random
import re
import ssl
import time
import weakref
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead
from socket import socket
from typing import Any, TypeVar, cast
from urllib.parse import urlencode, urlsplit

from ._connect import connector
from ._errors import Error, UnavailableError, cut_short, error_for, invalid, unexpected
from ._json import encode, parse
from ._scope import Query

T = TypeVar("T")

MAX_ANSWER_BYTES = 33 << 20  # above the largest that a server gives
CONNECT_SECONDS = 10
FIRST_BACKOFF = 0.05
MAX_BACKOFF = 5.0
HUNG_UP = (ConnectionError, ssl.SSLEOFError)
SHORTEST_KEY = 8  # anything shorter is a placeholder, and would match ordinary words


class Transport:
    """Sends GETs and, with a body, POSTs, which must be safe to repeat but for change. It follows no redirect."""

    def __init__(self, url: str, key: str, timeout: float, retry_budget: float, tls: ssl.SSLContext | None) -> None:
        # Neither the URL nor the key is quoted in an error: they may have been swapped.
        if not re.fullmatch(r"https?://(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?(/[^?#\s]*)?", url, re.IGNORECASE):
            raise invalid("the server's URL must look like http://host:port or https://host, with no user or query")
        if not re.fullmatch(r"[!-~]+", key):
            raise invalid("a key is printable ASCII with no spaces")
        if not (timeout > 0 and retry_budget >= 0):
            raise invalid("timeout must be above 0, and retry_budget 0 or more")
        parts = urlsplit(url)
        self._connect = connector(parts, min(timeout, CONNECT_SECONDS), tls)
        self._prefix, self._key = parts.path.rstrip("/"), key
        self._timeout, self._retry_budget = timeout, retry_budget
        # Idle connections are kept by process id, since a forked child must not read its parent's answers.
        self._idle: dict[int, list[HTTPConnection]] = {}
        weakref.finalize(self, _close, self._idle)

    def close(self) -> None:
        _close(self._idle)

    def json(self, path: str, query: Query | None = None, body: object = None) -> Any:
        return self.send(path, parse, query=query, body=body)

    def change(self, method: str, path: str, body: object = None) -> Any:
        """Try a request only once, since a second try might do it twice."""
        self.close()  # so that it goes on a new connection, which the server has not closed for being idle
        return self.send(path, parse, body=body, method=method)

    def send(
        self,
        path: str,
        decode: Callable[[bytes], T],
        *,
        query: Query | None = None,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        method: str | None = None,
    ) -> T:
        """Try a request until decode takes its answer, it fails for good, or the retry budget is spent."""
        target = self._prefix + path + (f"?{urlencode(query, doseq=True)}" if query else "")
        data = None if body is None else encode(body)
        headers = {**(headers or {}), "Authorization": f"Bearer {self._key}"}
        if data:
            headers["Content-Type"] = "application/json"
        backoff, deadline = FIRST_BACKOFF, None
        while True:
            try:
                return decode(self._try(method, target, data, headers))
            except UnavailableError as error:
                deadline = deadline or time.monotonic() + self._retry_budget
                wait = max(backoff * random.uniform(1, 1.25), error.retry_after)
                if method or time.monotonic() + wait > deadline:
                    raise
            time.sleep(wait)
            backoff = min(2 * backoff, MAX_BACKOFF)

    def _try(self, method: str | None, target: str, data: bytes | None, headers: Mapping[str, str]) -> bytes:
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            connection = idle.pop()
        except IndexError:
            connection = self._connect()
        reused = connection.sock is not None
        try:
            response, body = self._exchange(connection, method, target, data, headers)
        except BaseException as error:
            connection.close()
            self.close()  # The other connections are as old, and likely as dead.
            if reused and not method and isinstance(error, HUNG_UP):  # The server may have closed it for being idle.
                return self._try(method, target, data, headers)
            if isinstance(error, OSError | HTTPException):
                raise self._failure(error) from None
            raise
        idle.append(connection)
        if response.status // 100 != 2:
            raise self._refusal(response, body)
        return body

    def _exchange(
        self,
        connection: HTTPConnection,
        method: str | None,
        target: str,
        data: bytes | None,
        headers: Mapping[str, str],
    ) -> tuple[HTTPResponse, bytes]:
        deadline = time.monotonic() + self._timeout
        if connection.sock is None:
            connection.connect()
        sock = cast(socket, connection.sock)
        sock.settimeout(self._timeout)
        # A server may refuse a large body, and hang up, before it has read it.
        with contextlib.suppress(*HUNG_UP):
            connection.request(method or ("POST" if data else "GET"), target, data, headers)
        chunks: list[bytes] = []
        size = 0
        with connection.getresponse() as response:
            while not response.isclosed():
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                sock.settimeout(left)
                if not (chunk := response.read1(1 << 18)):
                    break
                if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                    raise unexpected(f"it has more than {MAX_ANSWER_BYTES} bytes")
                chunks.append(chunk)
        if response.length:
            raise cut_short()
        return response, b"".join(chunks)

    def _failure(self, error: OSError | HTTPException) -> Error:
        if isinstance(error, TimeoutError):
            return UnavailableError("timeout", "the server did not answer in time")
        if isinstance(error, IncompleteRead):
            return cut_short()
        # Waiting mends neither a port that has no TLS nor a certificate.
        if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            return Error("unreachable", "the server does not speak TLS; check the URL")
        kind = Error if isinstance(error, ssl.SSLCertVerificationError) else UnavailableError
        # The text of an HTTPException may quote the peer, which may echo the key.
        reason = error if isinstance(error, OSError) else type(error).__name__
        return kind("unreachable", f"the server cannot be reached: {reason}")

    def _refusal(self, response: HTTPResponse, body: bytes) -> Error:
        """Never quote a body that is not a problem document, nor the key, which a proxy may echo."""
        if len(self._key) >= SHORTEST_KEY:
            body = body.replace(self._key.encode(), b"[key]")
        try:
            problem = json.loads(body)
            detail, errors = problem["detail"], problem.get("errors", [])
            if errors and errors[0]["detail"] not in detail:
                detail += f"; item {errors[0]['index']}: {errors[0].get('field', '')} {errors[0]['detail']}"
            error = error_for(response.status, problem["code"], detail)
            error.errors, error.position = errors, problem.get("position")
        except (ValueError, LookupError, TypeError):
            error = unexpected(f"HTTP {response.status}; check the URL and any proxy", response.status)
        after = response.getheader("Retry-After", "")
        with contextlib.suppress(ValueError):
            error.retry_after = (
                int(after) if after.isdigit() else parsedate_to_datetime(after).timestamp() - time.time()
            )
        return error


def _close(idle: dict[int, list[HTTPConnection]]) -> None:
    with contextlib.suppress(LookupError):
        while True:  # Another thread may take one at any moment.
            idle[os.getpid()].pop().close()
