// Times one walk: `node walk.mjs verified|bare FROM TO`. It prints the events, the seconds, and the seconds of CPU.
import { Client } from "../../../clients/typescript/dist/index.js";

const { AUDITAPI_URL: url, AUDITAPI_KEY: key } = process.env;
const [how, from, to] = process.argv.slice(2);

async function verified() {
  let count = 0;
  for await (const _ of new Client(url, key).events({ from, to })) count++;
  return count;
}

async function bare() {
  const query = new URLSearchParams({ from, to, limit: "200" });
  for (let count = 0; ; ) {
    const response = await fetch(`${url}/v1/events?${query}`, { headers: { Authorization: `Bearer ${key}` } });
    const page = await response.json();
    count += page.items.length;
    if (!page.next_cursor) return count;
    query.set("cursor", page.next_cursor);
  }
}

await (await fetch(`${url}/healthz`)).text(); // Node.js loads its HTTP client at the first request.
const [start, cpuAtStart] = [performance.now(), process.cpuUsage()];
const count = await { verified, bare }[how]();
const { user, system } = process.cpuUsage(cpuAtStart);
console.log(count, (performance.now() - start) / 1e3, (user + system) / 1e6);
