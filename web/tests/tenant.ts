import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { expect } from "@playwright/test";

export const serverURL = () => new URL(process.env.TEST_LINK ?? "").origin;

/** Runs a command of the binary, and returns its standard output. */
export const auditapi = (...args: string[]) =>
  execFileSync(process.env.TEST_BINARY ?? "", args, { encoding: "utf8" }).trim();

/** A tenant of the suite's server, with a key that may do everything. */
export class Tenant {
  constructor(
    readonly name: string,
    readonly key: string,
  ) {}

  static create(name = `t-${randomUUID()}`) {
    return new Tenant(name, newKey(name, "read,write,restricted,admin"));
  }

  /** The tenant that holds `shop`. No test adds to its events. */
  static shop() {
    return new Tenant("shop", process.env.TEST_SHOP_KEY ?? "");
  }

  /** A tenant with a row in each table of Changes and Alerts. Nothing is ever sent for it. */
  static async withEverything() {
    const tenant = Tenant.create().narrowed("read,write,restricted,admin,export");
    const repriced = (before: number, after: number) => ({
      timestamp: "2026-03-02T12:00:00Z",
      activity_type: "REPRICED",
      entity: { type: "Car", id: "c", before_value: { price: before }, after_value: { price: after } },
    });
    await tenant.append([repriced(1, 2), repriced(3, 4)]);
    const scope = { activity_type: ["NEVER"] };
    await tenant.call("/v1/alerts", JSON.stringify({ name: "Never", scope, window: "1m", above: 0 }));
    await tenant.call("/v1/report-schedules", JSON.stringify({ name: "Monthly", scope, every: "month" }));
    await tenant.call("/v1/webhooks", JSON.stringify({ url: process.env.TEST_OTHER_ORIGIN, scope }));
    return tenant;
  }

  /** The same tenant through a narrower key. */
  narrowed(can: string, ...pins: string[]) {
    return new Tenant(this.name, newKey(this.name, can, pins));
  }

  /** Stores events. One that is a string is sent as written. */
  append(events: (object | string)[]) {
    return this.call(
      "/v1/events",
      `[${events.map((event) => (typeof event === "string" ? event : JSON.stringify(event)))}]`,
    );
  }

  async call(target: string, body?: string) {
    const headers = { Authorization: `Bearer ${this.key}`, "Content-Type": "application/json" };
    const response = await fetch(serverURL() + target, { method: body ? "POST" : "GET", headers, body });
    if (!response.ok) throw new Error(`${target}: ${await response.text()}`);
    return response.json();
  }

  async erase(actor_id: string) {
    const { id } = await this.call("/v1/erasures", JSON.stringify({ actor_id }));
    await expect.poll(async () => (await this.call(`/v1/erasures/${id}`)).status).toBe("succeeded");
  }

  async restrictedReads(): Promise<number> {
    return (await this.call("/v1/events?log=system&activity_type=restricted_read&limit=0")).total_in_scope;
  }

  /** The address of a screen, signed in. */
  link(screen: string) {
    return `${serverURL()}/?tenant=${this.name}#${screen}${screen.includes("?") ? "&" : "?"}key=${this.key}`;
  }
}

function newKey(tenant: string, can: string, pins: string[] = []) {
  return auditapi("keys", "create", "--tenant", tenant, "--can", can, ...pins.flatMap((pin) => ["--pin", pin]));
}
