// What only JavaScript can get wrong. clients/conformance runs this beside the installed package, on a real TLS server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Client } from "auditapi";

const { AUDITAPI_URL: url, AUDITAPI_KEY: key } = process.env;
const client = new Client(url, key);
const invalid = { code: "invalid_parameter" };

test("a value that went missing never widens a scope", () => {
  for (const scope of [
    { entity_id: undefined },
    { entity_id: null },
    { entity_id: [undefined] },
    { entity_id: { id: 1 } },
    { metadata: {} },
    { metadata: { partner_id: undefined } },
    { from: new Date("never") },
    { limit: 10 },
    new Map([["entity_id", "V-1"]]),
    Promise.resolve({ entity_id: "V-1" }),
    new URLSearchParams("entity_id="),
    null,
    Object.create({ entity_id: "V-1" }),
    new (class {
      get entity_id() {
        return "V-1";
      }
    })(),
    { entity_id: "😀".slice(0, 1) },
  ]) {
    assert.throws(() => client.events(scope), invalid, inspect(scope));
  }
});

test("a filter beside an extract's scope is refused", async () => {
  await assert.rejects(client.startRun({ outcome: "failure" }), { code: "invalid_body" });
});

test("dates, bigints and the caller's own events", async () => {
  const timestamp = new Date("1999-12-31T23:59:59.999+02:00");
  const event = Object.freeze({ timestamp, activity_type: "JS", context: { n: 10n ** 30n, small: 7n } });
  await client.append([event]);
  const all = await client.events({ activity_type: "JS", from: timestamp, to: new Date(+timestamp + 1) }).all();
  assert.deepEqual([all.length, ...[...all].map(({ context }) => context)], [1, { n: 10n ** 30n, small: 7 }]);
  for (const context of [Number.NaN, new Map(), new Date("never"), new Error("lost"), new Headers({ a: "lost" })]) {
    await assert.rejects(client.append([{ ...event, context }]), invalid);
  }
});

test("a position belongs to its scope, however that is spelled", async () => {
  const { position: from } = await client.events({ activity_type: "SAVED", entity_type: "Car" }).batch();
  const next = await client.events({ entity_type: ["Car"], activity_type: "SAVED" }).batch({ from });
  assert.equal(next.delivered, 400);
  assert.doesNotMatch(from, /SAVED/);
  await assert.rejects(client.events({ activity_type: "SAVED" }).batch({ from }), { code: "invalid_position" });
});

test("a signal ends a follower that is waiting", async () => {
  const options = { pollInterval: 3_600_000, signal: AbortSignal.timeout(200) };
  const followed = async () => {
    for await (const { items } of client.follow({ activity_type: "NONE" }, options)) assert.deepEqual(items, []);
  };
  await assert.rejects(followed, { name: "TimeoutError" });
});

test("a failed append tells the ids that it sent", async () => {
  const sent = [];
  const fetch = (_, { body }) => sent.push(JSON.parse(body)[0].id) && Promise.reject(new TypeError("offline"));
  const events = [{ timestamp: new Date(), activity_type: "JS" }];
  const error = await new Client(url, key, { fetch, retryBudget: 0 }).append(events).catch((error) => error);
  assert.deepEqual([error.transient, error.ids], [true, sent]);
});

test("so does an append that its signal ends", async () => {
  const [sent, caller] = [[], new AbortController()];
  async function storeAndAbort(url, request) {
    sent.push(...(await (await fetch(url, request)).json()).ids);
    caller.abort("too slow");
    throw caller.signal.reason;
  }
  const events = [{ timestamp: new Date(0), activity_type: "ABORTED" }];
  const call = new Client(url, key, { fetch: storeAndAbort }).append(events, { signal: caller.signal });
  await assert.rejects(call, (error) => assert.deepEqual([error.ids, error.cause], [sent, "too slow"]) ?? true);
});

test("the key shows nowhere", () => {
  assert.ok(!inspect([client, client.events()], { depth: 9, showHidden: true }).includes(key));
  assert.throws(
    () => new Client(key, url),
    (error) => !error.message.includes(key),
  );
});
