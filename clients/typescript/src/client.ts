import * as alerts from "./alerts.js";
import { append } from "./append.js";
import { getEntities, getEvents } from "./batch-get.js";
import { incomplete } from "./errors.js";
import { type FollowOptions, follow } from "./follow.js";
import { List } from "./list.js";
import { Read } from "./read.js";
import * as reports from "./reports.js";
import { Resources } from "./resources.js";
import type { components } from "./schema.js";
import { type Scope, toQuery } from "./scope.js";
import { checkSnapshot, type Snapshot } from "./snapshot.js";
import { checkChanges, checkSum, checkTree } from "./summaries.js";
import { type CallOptions, type ClientOptions, Transport } from "./transport.js";
import type * as types from "./types.js";
import type { Batch } from "./walk.js";
import { Endpoints, Webhooks } from "./webhooks.js";

/** When entities are looked at, and what is read of them. */
type Moment = Pick<
  Exclude<Scope, URLSearchParams>,
  Exclude<keyof components["schemas"]["EntityBatchRequest"], "ids"> | "log"
>;

/** Speaks to one server with one key. A read returns all of its scope or throws a `RequestError`. */
export class Client {
  readonly #transport: Transport;
  /** The calls on webhooks, and on the destinations of notices. They need `admin`. */
  readonly webhooks: Webhooks;
  readonly destinations: Endpoints<types.Destination>;

  /** The URL and the key may come straight from `process.env`: it throws if either is missing. */
  constructor(url: string | URL | undefined, key: string | undefined, options: ClientOptions = {}) {
    this.#transport = new Transport(url ?? "", key ?? "", options);
    this.webhooks = new Webhooks(this.#transport);
    this.destinations = new Endpoints(this.#transport, "/v1/destinations");
  }

  /** A read of every event in scope. */
  events(scope: Scope = {}): Read<types.Event> {
    return new Read(new List(this.#transport, "/v1/events", toQuery(scope)));
  }

  /** A read of the distinct entities that have an event in scope. */
  entities(scope: Scope<"listEntities"> = {}): Read<types.EntitySummary> {
    return new Read(new List(this.#transport, "/v1/entities", toQuery(scope)));
  }

  /** A read of the distinct flows that have an event in scope. */
  flows(scope: Scope<"listFlows"> = {}): Read<types.FlowSummary> {
    return new Read(new List(this.#transport, "/v1/flows", toQuery(scope)));
  }

  /**
   * Yields each event in scope once, in the order of `seq`, however late its timestamp, and then waits for more. It
   * starts after `scope.after_seq`. When the log has grown by nothing in scope, a batch has only a new position.
   */
  async *follow(scope: Scope = {}, options: FollowOptions = {}): AsyncGenerator<Batch<types.Event>, never> {
    return yield* follow(this.#transport, toQuery(scope), options);
  }

  /** Returns one event. For several, use `batchGet`. */
  async event(id: string, scope: Scope<"getEvent"> = {}, { signal }: CallOptions = {}): Promise<types.Event> {
    const path = `/v1/events/${encodeURIComponent(id)}`;
    const event = await this.#transport.json<types.Event>({ path, query: toQuery(scope), signal });
    if (event.id !== id.toLowerCase()) throw incomplete(`event ${event.id} came in place of ${id}`);
    return event;
  }

  /** Accounts for any number of ids: each is once in `items` or in `missing`, in the order of the request. */
  async batchGet(ids: Iterable<string>, scope: Scope<"getEvent"> = {}, { signal }: CallOptions = {}) {
    return getEvents(this.#transport, ids, toQuery(scope), signal);
  }

  /** Returns the latest event and the state of any number of entities, all from one snapshot. */
  async entityStates(ids: Iterable<types.EntityKey>, moment: Moment = {}, { signal }: CallOptions = {}) {
    return getEntities(this.#transport, ids, toQuery(moment), signal);
  }

  /** Counts events by time and group. It throws unless the buckets add up to the total. */
  async eventStats(scope: Scope<"getEventStats"> = {}, options?: CallOptions): Promise<types.EventStats> {
    const stats = await this.#summary<types.EventStats>("/v1/stats/events", scope, options);
    checkSum(stats.buckets, stats.total_in_scope);
    return stats;
  }

  /** Sums up the flows of each type. It throws unless they add up to the total. */
  async flowStats(scope: Scope<"getFlowStats"> = {}, options?: CallOptions): Promise<types.FlowStats> {
    const stats = await this.#summary<types.FlowStats>("/v1/stats/flows", scope, options);
    checkSum(stats.flow_types, stats.total_in_scope);
    return stats;
  }

  /** Says what the events in scope changed, and how often the changed entities failed before and after. */
  async changeStats(scope: Scope<"getChangeStats"> = {}, options?: CallOptions): Promise<types.ChangeStats> {
    const stats = await this.#summary<types.ChangeStats>("/v1/stats/changes", scope, options);
    checkChanges(stats);
    return stats;
  }

  /** Returns a flow and all that it started. It throws if a flow or an event is missing. */
  async flowTree(scope: Scope<"getFlowTree">, options?: CallOptions): Promise<types.FlowTree> {
    const tree = await this.#summary<types.FlowTree>("/v1/flows:tree", scope, options);
    checkTree(tree, toQuery(scope).get("events") !== "false");
    return tree;
  }

  /** Returns the history of the tenant's backlogs and rates, or of a site's. It needs the `admin` permission. */
  async health(scope: Scope<"getHealthHistory"> = {}, { signal }: CallOptions = {}): Promise<types.HealthHistory> {
    return this.#transport.json({ path: "/v1/stats/health", query: toQuery(scope), signal });
  }

  async #summary<T extends Snapshot>(path: string, scope: object, { signal }: CallOptions = {}): Promise<T> {
    const query = toQuery(scope);
    const answer = await this.#transport.json<T>({ path, query, signal });
    checkSnapshot(answer, query);
    return answer;
  }

  /**
   * Stores up to 10,000 events, all or none, and returns once they are durable. An event without an id is sent with a
   * new one, the same in every try, so that a retry stores nothing twice. The arguments stay as they are.
   */
  append(events: Iterable<types.NewEvent>, { signal }: CallOptions = {}): Promise<types.Appended> {
    return append(this.#transport, events, signal);
  }

  /** Fixes the snapshot of an extract, and queues it. It needs the `export` permission. */
  async startRun(extract: reports.Extract, options: reports.RunOptions = {}): Promise<types.ReportRun> {
    return reports.startRun(this.#transport, extract, options);
  }

  /** Returns a run as it is now. */
  run(id: string, { signal }: CallOptions = {}): Promise<types.ReportRun> {
    return this.#transport.json({ path: reports.runPath(id), signal });
  }

  /** Returns a run once it has succeeded, and throws if it ends otherwise. */
  awaitRun(id: string, options: reports.ProgressOptions = {}): Promise<types.ReportRun> {
    return reports.awaitRun(this.#transport, id, options);
  }

  /** Ends a run that has neither succeeded nor failed. */
  cancelRun(id: string, { signal }: CallOptions = {}): Promise<types.ReportRun> {
    return this.#transport.json({ path: `${reports.runPath(id)}:cancel`, body: {}, signal });
  }

  /** Passes the result of a run to `sink`, and returns its manifest once length and SHA-256 agree. */
  download(id: string, sink: reports.Sink, { signal }: CallOptions = {}): Promise<types.Manifest> {
    return reports.download(this.#transport, id, sink, signal);
  }

  /** Gives the file and the manifest that a run would. It needs only `read`, and the server stores nothing. */
  export(extract: reports.Extract, sink: reports.Sink, options: reports.ProgressOptions = {}): Promise<types.Manifest> {
    return reports.exportFile(this.#transport, extract, sink, options);
  }

  /** Makes an alert. It needs a key with `admin`. It is never retried, since that might make two. */
  async createAlert(alert: alerts.NewAlert, { signal }: CallOptions = {}): Promise<types.Alert> {
    return this.#transport.json({ method: "POST", path: "/v1/alerts", body: alerts.alertBody(alert), signal });
  }

  /** A read of every alert, oldest first. */
  alerts(): Read<types.Alert> {
    return new Read(new Resources(this.#transport, "/v1/alerts"));
  }

  /** Returns an alert as it is now. */
  alert(id: string, { signal }: CallOptions = {}): Promise<types.Alert> {
    return this.#transport.json({ path: alerts.alertPath(id), signal });
  }

  /** Removes an alert, and returns how it stood. */
  deleteAlert(id: string, { signal }: CallOptions = {}): Promise<types.Alert> {
    return this.#transport.json({ method: "DELETE", path: alerts.alertPath(id), signal });
  }

  /** Makes a report run for each whole day, week or month. It is never retried, since that might make two. */
  async createSchedule(schedule: alerts.NewSchedule, { signal }: CallOptions = {}): Promise<types.ReportSchedule> {
    const body = alerts.scheduleBody(schedule);
    return this.#transport.json({ method: "POST", path: "/v1/report-schedules", body, signal });
  }

  /** A read of every report schedule that the key may manage, oldest first. */
  schedules(): Read<types.ReportSchedule> {
    return new Read(new Resources(this.#transport, "/v1/report-schedules"));
  }

  /** Returns a report schedule as it is now. */
  schedule(id: string, { signal }: CallOptions = {}): Promise<types.ReportSchedule> {
    return this.#transport.json({ path: alerts.schedulePath(id), signal });
  }

  /** Removes a report schedule, and returns how it stood. Its runs stay. */
  deleteSchedule(id: string, { signal }: CallOptions = {}): Promise<types.ReportSchedule> {
    return this.#transport.json({ method: "DELETE", path: alerts.schedulePath(id), signal });
  }

  /** Returns the JSON of any route, with the client's time limit and retries, and with no check that it is whole. */
  get(path: `/v1/${string}`, query?: URLSearchParams, { signal }: CallOptions = {}): Promise<unknown> {
    return this.#transport.json({ path, query, signal });
  }

  /** Changes something at any route, and returns its JSON. It is never retried, since that might do it twice. */
  send(method: "POST" | "PATCH" | "DELETE", path: `/v1/${string}`, body?: object): Promise<unknown> {
    return this.#transport.json({ method, path, body });
  }
}
