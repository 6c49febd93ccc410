"""Times one walk: `walk.py verified|bare FROM TO`. It prints the events, the seconds, and the seconds of CPU."""

import json
import os
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import auditapi

url, key = os.environ["AUDITAPI_URL"], os.environ["AUDITAPI_KEY"]
how, begin, end = sys.argv[1:]


def verified() -> int:
    return sum(1 for _ in auditapi.Client(url, key).events(from_=begin, to=end))


def bare() -> int:
    connection, count = HTTPConnection(urlsplit(url).netloc), 0
    query = {"from": begin, "to": end, "limit": 200}
    while True:
        connection.request("GET", f"/v1/events?{urlencode(query)}", headers={"Authorization": f"Bearer {key}"})
        page = json.loads(connection.getresponse().read())
        count += len(page["items"])
        if not page["next_cursor"]:
            return count
        query["cursor"] = page["next_cursor"]


start, cpu_at_start = time.perf_counter(), time.process_time()
count = {"verified": verified, "bare": bare}[how]()
print(count, time.perf_counter() - start, time.process_time() - cpu_at_start)
