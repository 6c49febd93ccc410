// Webhooks, the destinations of notices, and the deliveries of both.
import { Read } from "./read.js";
import { Resources } from "./resources.js";
import type { components } from "./schema.js";
import { changed, type Scope, toQuery } from "./scope.js";
import type { CallOptions, Transport } from "./transport.js";
import type { Delivery, Page, Webhook } from "./types.js";

type Schemas = components["schemas"];

/** Its scope may have a log and filters. */
export type NewWebhook = Omit<Schemas["WebhookRequest"], "scope" | "log"> & { scope?: Scope };

/** Replaces the members that it has. A new `url` drops the headers, unless they are given again. */
export type WebhookEdit = Omit<Schemas["WebhookEdit"], "scope"> & { scope?: Scope };

type DeliveryState = "pending" | "parked" | "delivered" | "discarded" | "purged";

/** The calls that webhooks and destinations share. One that changes something is never retried. */
export class Endpoints<T extends { seq: number }> {
  readonly #transport: Transport;
  readonly #path: string;

  constructor(transport: Transport, path: string) {
    this.#transport = transport;
    this.#path = path;
  }

  /** A read of them all, oldest first. */
  list(): Read<T> {
    return new Read(new Resources(this.#transport, this.#path));
  }

  /** Returns one as it is now. */
  get(id: string, { signal }: CallOptions = {}): Promise<T> {
    return this.#transport.json({ path: this.#pathOf(id), signal });
  }

  /** Returns its deliveries, or those in a state. States change, so there is no total: it follows the cursor to its end. */
  async deliveries(id: string, state?: DeliveryState, { signal }: CallOptions = {}): Promise<Delivery[]> {
    const [path, all] = [`${this.#pathOf(id)}/deliveries`, [] as Delivery[]];
    let query = changed(new URLSearchParams({ limit: "200", include_total: "false" }), { state });
    for (;;) {
      const { items, next_cursor: cursor } = await this.#transport.json<Page<Delivery>>({ path, query, signal });
      all.push(...items);
      if (!cursor) return all;
      query = changed(query, { cursor });
    }
  }

  /** Starts a delivery's attempts afresh, even if it was delivered. */
  retry(id: string, seq: number, options?: CallOptions): Promise<Delivery> {
    return this.change("POST", id, `/deliveries/${seq}:retry`, options);
  }

  /** Gives up on a delivery that is pending or parked. */
  discard(id: string, seq: number, options?: CallOptions): Promise<Delivery> {
    return this.change("POST", id, `/deliveries/${seq}:discard`, options);
  }

  /** Retries all that are parked, and returns how many events or notices they have. */
  async retryParked(id: string, options?: CallOptions): Promise<number> {
    return (await this.change<Schemas["DeliveryCount"]>("POST", id, "/deliveries:retry", options)).count;
  }

  /** Discards all that are parked, and returns how many events or notices they had. */
  async discardParked(id: string, options?: CallOptions): Promise<number> {
    return (await this.change<Schemas["DeliveryCount"]>("POST", id, "/deliveries:discard", options)).count;
  }

  protected change<A extends object>(method: string, id: string, action: string, options?: CallOptions, body?: object) {
    return this.#transport.json<A>({ method, path: this.#pathOf(id) + action, body, signal: options?.signal });
  }

  #pathOf(id: string) {
    return `${this.#path}/${encodeURIComponent(id)}`;
  }
}

export class Webhooks extends Endpoints<Webhook> {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    super(transport, "/v1/webhooks");
    this.#transport = transport;
  }

  /** Makes a webhook, and returns it with its secret. */
  async create({ scope = {}, ...rest }: NewWebhook, { signal }: CallOptions = {}): Promise<Webhook> {
    const { log, ...filters } = toMembers(scope);
    const body = { ...rest, log: log?.join(), scope: filters };
    return this.#transport.json({ method: "POST", path: "/v1/webhooks", body, signal });
  }

  /** Changes one, which keeps its place in the log. From then on it stops when the client's key expires. */
  async edit(id: string, { scope, ...rest }: WebhookEdit, options?: CallOptions): Promise<Webhook> {
    return this.change("PATCH", id, "", options, { ...rest, scope: scope && toMembers(scope) });
  }

  /** Has its events wait in the log. */
  pause(id: string, options?: CallOptions): Promise<Webhook> {
    return this.change("POST", id, ":pause", options);
  }

  /** Has one that is paused or disabled go on. From then on it stops when the client's key expires. */
  resume(id: string, options?: CallOptions): Promise<Webhook> {
    return this.change("POST", id, ":resume", options);
  }

  /** Returns it with a new secret. The old one signs too for the overlap, which is "24h" by default. */
  rotateSecret(id: string, overlap?: string, options?: CallOptions): Promise<Webhook> {
    return this.change("POST", id, ":rotateSecret", options, { overlap });
  }

  /** Removes one and its deliveries, and returns how it stood. */
  delete(id: string, options?: CallOptions): Promise<Webhook> {
    return this.change("DELETE", id, "", options);
  }
}

function toMembers(scope: Scope): Record<string, string[] | undefined> {
  const query = toQuery(scope);
  return Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
}
