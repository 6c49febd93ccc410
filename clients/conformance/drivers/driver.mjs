// Makes the calls of the conformance suite with the TypeScript client: a line of JSON in, and a line out.
import { createInterface } from "node:readline";
import { Client, Filter, RequestError, where } from "auditapi";
import { parse, stringify } from "./node_modules/auditapi/dist/json.js";

async function take(iterable, most = Number.POSITIVE_INFINITY) {
  const taken = [];
  for await (const item of iterable) if (taken.push(item) === most) break;
  return taken;
}

async function toFile(write) {
  const pieces = [];
  const manifest = await write((piece) => pieces.push(piece));
  return { manifest, file: Buffer.concat(pieces).toString("base64") };
}

const calls = {
  all: (client, { resource, scope }) => client[resource](scope).all(),
  each: async (client, { resource, scope }) => ({ items: await take(client[resource](scope)) }),
  batches: (client, { resource, scope, position, batches }) =>
    take(client[resource](scope).batches({ from: position }), batches),
  follow: (client, { scope, position, batches }) =>
    take(client.follow(scope, { from: position, pollInterval: 1 }), batches),
  count: (client, { resource, scope }) => client[resource](scope).count(),
  page: (client, { resource, scope }) => client[resource](scope).page({ limit: 2 }),
  event: (client, { ids, scope }) => client.event(ids[0], scope),
  batchGet: (client, { ids, scope }) => client.batchGet(ids, scope),
  entityStates: (client, { entities, scope }) => client.entityStates(entities, scope),
  eventStats: (client, { scope }) => client.eventStats(scope),
  flowStats: (client, { scope }) => client.flowStats(scope),
  changeStats: (client, { scope }) => client.changeStats(scope),
  flowTree: (client, { scope }) => client.flowTree(scope),
  append: (client, { events }) => client.append(events),
  export: (client, { resource, scope, format }) => toFile((sink) => client.export({ resource, scope, format }, sink)),
  async alert(client, { scope }) {
    const { id } = await client.createAlert({ name: "a", scope, window: "10m", above: 0 });
    return { got: await client.alert(id), listed: await client.alerts().all(), deleted: await client.deleteAlert(id) };
  },
  async webhook({ webhooks, destinations }, { url: server, scope }) {
    const url = `${server}/v1/nowhere`;
    const { id } = await webhooks.create({ url, scope, format: "splunk", headers: { A: "b" }, after_seq: 0 });
    while (!(await webhooks.get(id)).last_error) await new Promise((resolve) => setTimeout(resolve, 20));
    const paused = await webhooks.pause(id);
    const [{ seq }] = await webhooks.deliveries(id, "pending");
    const steps = [paused, await webhooks.discard(id, seq), await webhooks.retry(id, seq), await webhooks.resume(id)];
    const parked = [await webhooks.retryParked(id), await webhooks.discardParked(id)];
    await webhooks.edit(id, { scope: {}, batch: 7 });
    const { secret } = await webhooks.rotateSecret(id, "1h");
    const life = {
      got: await webhooks.get(id),
      listed: await webhooks.list().all(),
      deleted: await webhooks.delete(id),
    };
    const known = (await destinations.list().all()).items.length;
    return { life, steps, parked, secret: secret.slice(0, 6), destinations: known };
  },
  async schedule(client, { resource, scope, format }) {
    const { id } = await client.createSchedule({ every: "week", grace: "0s", resource, scope, format });
    const [got, listed] = [await client.schedule(id), await client.schedules().all()];
    return { got, listed, deleted: await client.deleteSchedule(id) };
  },
  async report(client, { resource, scope, format }) {
    const { id } = await client.startRun({ resource, scope, format });
    await client.awaitRun(id);
    return toFile((sink) => client.download(id, sink));
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const call = parse(line);
  try {
    if (call.where.length > 0) {
      const [template, ...values] = call.where;
      const parts = template.split("?");
      const filters = values.map((value) => (typeof value?.filter === "string" ? new Filter(value.filter) : value));
      call.scope.filter = where(Object.assign(parts, { raw: parts }), ...filters);
    }
    const client = new Client(call.url, call.key, { timeout: call.timeout_ms, retryBudget: call.retry_budget_ms });
    console.log(stringify({ result: await calls[call.method](client, call) }));
  } catch (error) {
    const code = error instanceof RequestError ? error.code : "crash";
    console.log(stringify({ error: error.transient ? "unavailable" : code, message: String(error) }));
  }
}
