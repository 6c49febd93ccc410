"""What only Python can get wrong. clients/conformance runs this beside the installed package, on a real TLS server."""

import enum
import multiprocessing
import os
import pickle
import socket
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from unittest import mock

import pandas

import auditapi

url, key = os.environ["AUDITAPI_URL"], os.environ["AUDITAPI_KEY"]
client = auditapi.Client(url, key, retry_budget=0)


def ids_of(n):
    return [event["entity"]["id"] for event in client.events(entity_id=f"V-{n}")]


class Idioms(unittest.TestCase):
    def test_a_value_that_went_missing_never_widens_a_scope(self):
        for scope in [
            {"entity_id": None},
            {"entity_id": set()},
            {"entity_id": iter([])},
            {"entity_id": [None]},
            {"entity_id": [float("nan")]},
            {"entity_id": b"V-1"},
            {"metadata": {}},
            {"metadata": {"partner_id": None}},
            {"from_": datetime(2026, 3, 4)},
            {"limit": 10},
            {"entity_id": pandas.DataFrame({"id": ["V-1"]})},
        ]:
            with self.subTest(scope), self.assertRaises(ValueError):
                client.events(**scope)

    def test_filters_take_what_python_has(self):
        outcome = enum.Enum("Outcome", {"BAD": "failure"}, type=str)
        for scope, want in [
            ({"entity_id": "V-12"}, 3),
            ({"entity_id": {"V-1", "V-2"}}, 6),
            ({"entity_id": pandas.Series(["V-1", "V-2"])}, 6),
            ({"outcome": outcome.BAD}, 300),
            ({"from_": date(2026, 3, 4), "to": datetime(2026, 3, 4, 1, 0, 2, tzinfo=timezone(timedelta(hours=1)))}, 3),
        ]:
            with self.subTest(scope):
                self.assertEqual(len(client.events(**scope).all()), want)

    def test_pandas(self):
        frame = pandas.json_normalize(client.events(outcome=["failure"]).all())
        self.assertEqual((len(frame), frame["entity.id"].nunique()), (300, 100))

    def test_only_a_read_makes_a_complete(self):
        with self.assertRaises(TypeError):
            auditapi.Complete(client.events().page().items)

    def test_datetimes_and_huge_integers(self):
        time = datetime(1999, 12, 31, 23, 59, 59, 999999, timezone(timedelta(hours=2)))
        event = {"timestamp": time, "activity_type": "PY", "context": 10**5000}
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)  # as a producer in another language has no such limit
        [id] = client.append([event])["ids"]
        sys.set_int_max_str_digits(limit)
        stored = client.event(id)
        self.assertTrue(stored["context"] == 10**5000 and "id" not in event)
        self.assertEqual(stored["timestamp"], "1999-12-31T21:59:59.999999Z")
        for fault in [{"context": float("nan")}, {"context": {1}}, {"timestamp": datetime.now()}]:
            with self.subTest(fault), self.assertRaises(auditapi.InvalidError):
                client.append([{"timestamp": time, "activity_type": "PY"} | fault])

    def test_a_position_belongs_to_its_scope_however_that_is_spelled(self):
        position = next(client.events(activity_type="SAVED", entity_type="Car").batches()).position
        self.assertEqual(
            next(client.events(entity_type=["Car"], activity_type="SAVED").batches(position)).delivered, 400
        )
        self.assertNotIn("SAVED", position)
        with self.assertRaisesRegex(auditapi.InvalidError, "another scope"):
            next(client.events(activity_type="SAVED").batches(position))

    def test_threads_and_forks_get_their_own_answers(self):
        want = [[f"V-{n}"] * 3 for n in range(60)]
        with ThreadPoolExecutor(4) as threads:
            self.assertEqual(list(threads.map(ids_of, range(60))), want)
        with multiprocessing.get_context("fork").Pool(3) as processes:
            self.assertEqual(processes.map(ids_of, range(60)), want)

    def test_a_refusal_is_heard_while_a_large_body_is_on_its_way(self):
        event = {"timestamp": "2026-03-04T00:00:00Z", "activity_type": "PY", "context": "x" * 1_000_000}
        with self.assertRaisesRegex(auditapi.Error, "too_large"):
            client.append([event] * 64)

    def test_https_proxy_gets_a_tunnel_and_not_the_key(self):
        def first_request(**env):
            """Returns what comes to a port that is both the server's and the proxy's."""
            with socket.create_server(("127.0.0.1", 0)) as listener:
                host = "{}:{}".format(*listener.getsockname())
                with mock.patch.dict(os.environ, {"HTTPS_PROXY": f"http://me:p%40ss@{host}", **env}, clear=True):
                    silent = auditapi.Client(f"https://{host}", key, timeout=0.2, retry_budget=0)
                self.assertRaises(auditapi.UnavailableError, silent.events().count)
                with listener.accept()[0] as peer:
                    return peer.recv(1 << 16).decode("latin-1")

        request = first_request()
        self.assertRegex(request, r"(?s)^CONNECT 127\.0\.0\.1:.*Proxy-Authorization: Basic bWU6cEBzcw==")
        self.assertNotIn(key, request)
        self.assertNotIn("CONNECT", first_request(NO_PROXY="127.0.0.1"))

    def test_an_error_crosses_processes_and_lacks_the_key(self):
        with self.assertRaises(auditapi.Error) as caught:
            client.append([{"activity_type": "PY"}])
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.code, error.status, len(error.ids)), ("invalid_body", 422, 1))
        with self.assertRaises(ValueError) as caught:
            auditapi.Client(key, url)
        self.assertNotIn(key, str(caught.exception))


if __name__ == "__main__":
    unittest.main()
