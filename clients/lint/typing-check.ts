// For tsc, which fails if one of the marked lines is no error. It sees the declarations that the package ships.
import { Client, type Complete, type Event } from "auditapi";

declare const env: Record<string, string | undefined>; // as process.env is
const client = new Client(env.AUDITAPI_URL, env.AUDITAPI_KEY);
declare function report(events: Complete<Event>): void;

const read = client.events({ outcome: ["failure"], from: new Date(), metadata: { partner_id: "p-1" } });
const [all, page] = [await read.all(), await read.page()];
report(all);
// @ts-expect-error
report(page);
// @ts-expect-error
report(page.items);
// @ts-expect-error
report(await read.batch());
// @ts-expect-error
report({ ...all, items: page.items, length: 50, toJSON: all.toJSON, [Symbol.iterator]: () => page.items.values() });
// @ts-expect-error
report(await client.entities().all());
// @ts-expect-error
client.events({ outcome: ["failed"] });
// @ts-expect-error
client.events({ limit: 200 });
// @ts-expect-error
all.items.pop();
// @ts-expect-error: it may be a bigint
Math.abs(all.items[0]?.activity_sequence ?? 0);
