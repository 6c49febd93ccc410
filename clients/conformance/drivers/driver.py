"""Makes the calls of the conformance suite with the Python client: a line of JSON in, and a line out."""

import base64
import dataclasses
import io
import json
import sys
import time
import traceback
from itertools import islice

import auditapi


def webhook(client, url, scope):
    hooks = client.webhooks
    id = hooks.create(f"{url}/v1/nowhere", scope=scope, format="splunk", headers={"A": "b"}, after_seq=0)["id"]
    while "last_error" not in hooks.get(id):
        time.sleep(0.02)
    paused = hooks.pause(id)
    seq = hooks.deliveries(id, "pending")[0]["seq"]
    steps = [paused, hooks.discard(id, seq), hooks.retry(id, seq), hooks.resume(id)]
    parked = [hooks.retry_parked(id), hooks.discard_parked(id)]
    hooks.edit(id, scope={}, batch=7)
    secret = hooks.rotate_secret(id, "1h")["secret"]
    life = {"got": hooks.get(id), "listed": {"items": hooks.list().all().items}, "deleted": hooks.delete(id)}
    known = len(client.destinations.list().all().items)
    return {"life": life, "steps": steps, "parked": parked, "secret": secret[:6], "destinations": known}


def make(call):
    limits = {"timeout": call["timeout_ms"] / 1000, "retry_budget": call["retry_budget_ms"] / 1000}
    client = auditapi.Client(call["url"], call["key"], **limits)
    scope, file = call["scope"], io.BytesIO()
    if call["where"]:
        values = [auditapi.Filter(value["filter"]) if isinstance(value, dict) else value for value in call["where"][1:]]
        scope["filter"] = auditapi.where(call["where"][0], *values)

    def read():
        return getattr(client, call["resource"])(**scope)

    match call["method"]:
        case "all":
            whole = read().all()
            return {"items": whole.items, "receipt": whole.receipt}
        case "each":
            return {"items": list(read())}
        case "batches":
            return list(islice(read().batches(call["position"]), call["batches"]))
        case "follow":
            return list(islice(client.follow(call["position"], poll_interval=0.001, **scope), call["batches"]))
        case "count":
            return read().count()
        case "page":
            return read().page(limit=2)
        case "event":
            return client.event(call["ids"][0], **scope)
        case "batchGet":
            return client.batch_get(call["ids"], **scope)
        case "entityStates":
            return client.entity_states(call["entities"], **scope)
        case "eventStats":
            return client.event_stats(**scope)
        case "flowStats":
            return client.flow_stats(**scope)
        case "changeStats":
            return client.change_stats(**scope)
        case "flowTree":
            return client.flow_tree(**scope)
        case "append":
            return client.append(call["events"])
        case "alert":
            id = client.create_alert("a", scope=scope, window="10m", above=0)["id"]
            listed = {"items": client.alerts().all().items}
            return {"got": client.alert(id), "listed": listed, "deleted": client.delete_alert(id)}
        case "webhook":
            return webhook(client, call["url"], scope)
        case "schedule":
            id = client.create_schedule("week", call["resource"], grace="0s", scope=scope, format=call["format"])["id"]
            listed = {"items": client.schedules().all().items}
            return {"got": client.schedule(id), "listed": listed, "deleted": client.delete_schedule(id)}
        case "export":
            manifest = client.export(file, call["resource"], format=call["format"], **scope)
        case "report":
            run = client.await_run(client.start_run(call["resource"], format=call["format"], **scope)["id"])
            manifest = client.download(run["id"], file)
    return {"manifest": manifest, "file": base64.b64encode(file.getvalue()).decode()}


for line in sys.stdin:
    try:
        outcome = {"result": make(json.loads(line))}
    except auditapi.Error as error:
        code = "unavailable" if isinstance(error, auditapi.UnavailableError) else error.code
        outcome = {"error": code, "message": str(error)}
    except Exception:
        outcome = {"error": "crash", "message": traceback.format_exc()}
    print(json.dumps(outcome, default=dataclasses.asdict), flush=True)
