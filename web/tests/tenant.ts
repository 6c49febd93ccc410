import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";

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

  /** The address of a screen, signed in. */
  link(screen: string) {
    return `${serverURL()}/?tenant=${this.name}#${screen}${screen.includes("?") ? "&" : "?"}key=${this.key}`;
  }
}

function newKey(tenant: string, can: string, pins: string[] = []) {
  return auditapi("keys", "create", "--tenant", tenant, "--can", can, ...pins.flatMap((pin) => ["--pin", pin]));
}
