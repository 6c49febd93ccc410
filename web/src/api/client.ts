// The page's way to the API: the TypeScript client, with the session's key.
import { type Batch, Client, type ClientOptions, type paths, RequestError } from "auditapi";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { change } from "../state/route";
import { currentKey, serverURL, signOut } from "../state/session";
import { interactive } from "./interactive";
import type { AuditEvent, Items, List, Page } from "./types";

/** What each route answers to a GET. */
export type Answers = {
  [P in keyof paths as paths[P]["get"] extends JSONAnswer<unknown> ? P : never]: paths[P]["get"] extends JSONAnswer<
    infer Body
  >
    ? Body
    : never;
};
type JSONAnswer<Body> = { responses: { 200: { content: { "application/json": Body } } } };

/** Does something with the session's client. A key that the server refuses ends the session. */
export async function withClient<T>(
  options: ClientOptions,
  signal: AbortSignal,
  use: (client: Client) => Promise<T>,
): Promise<T> {
  const key = currentKey();
  try {
    return await use(new Client(serverURL(), key ?? "", options));
  } catch (error) {
    const refused = error instanceof RequestError && error.code === "unauthorized";
    if (refused && !signal.aborted && key === currentKey()) signOut(error.message);
    throw error;
  }
}

// Figures are plain numbers here, and an event's exact values are shown from its text.
const figures = { ...interactive, parse: JSON.parse };
const oneEvent = { ...interactive, parse: parseEvent };
const events = { ...interactive, parse: parseEvents };

/** The routes whose answers the client can check against their own totals. */
const summaries: { [P in keyof Answers]?: "changeStats" | "eventStats" | "flowStats" | "flowTree" } = {
  "/v1/stats/changes": "changeStats",
  "/v1/stats/events": "eventStats",
  "/v1/stats/flows": "flowStats",
  "/v1/flows:tree": "flowTree",
};

/** Reads a route of the API. */
export async function get<P extends keyof Answers>(path: P, query: URLSearchParams, signal: AbortSignal) {
  const summary = summaries[path];
  const answer = await withClient(figures, signal, (client) =>
    summary ? client[summary](retained(query), { signal }) : client.get(path, query, { signal }),
  );
  checkPurge(query, answer as object);
  return answer as Answers[P];
}

/** Reads one page of a list of things that change, such as deliveries. */
export async function getPage<T>(path: `/v1/${string}`, query: URLSearchParams, signal: AbortSignal) {
  return (await withClient(figures, signal, (client) => client.get(path, query, { signal }))) as Page<T>;
}

/** Reads every item of such a list, and fails unless they add up to its total. */
export async function getAll<P extends keyof Answers>(path: P, signal: AbortSignal) {
  type Item = Answers[P] extends { items: (infer T)[] } ? T : never;
  const items: Item[] = [];
  for (let cursor: string | null = null; ; ) {
    const page: Page<Item> = await getPage(path as `/v1/${string}`, change(null, { limit: 200, cursor }), signal);
    items.push(...page.items);
    cursor = page.next_cursor;
    if (cursor) continue;
    if (items.length === page.total_in_scope) return items;
    throw new RequestError("incomplete_read", `the list ended after ${items.length} of ${page.total_in_scope} items`);
  }
}

/** Changes something. It is neither repeated nor abandoned. */
export async function send<T>(...request: Parameters<Client["send"]>): Promise<T> {
  return (await withClient(figures, new AbortController().signal, (client) => client.send(...request))) as T;
}

/** Reads a page of events, each with its exact text. */
export async function getEvents(query: URLSearchParams, signal: AbortSignal): Promise<Page<AuditEvent>> {
  const page = await withClient(events, signal, (client) => client.get("/v1/events", query, { signal }));
  checkPurge(query, page as object);
  return page as Page<AuditEvent>;
}

/** Reads one event, with its exact text. */
export async function getEvent(id: string, query: URLSearchParams, signal: AbortSignal): Promise<AuditEvent> {
  return (await withClient(oneEvent, signal, (client) => client.event(id, query, { signal }))) as AuditEvent;
}

/** Reads the batch of a walk that follows a position, or its first. */
export async function getBatch<L extends List>(
  list: L,
  query: URLSearchParams,
  from: string | undefined,
  signal: AbortSignal,
): Promise<Batch<Items[L]>> {
  const batch = await withClient<Batch<unknown>>(list === "events" ? events : figures, signal, (client) =>
    client[list](retained(query)).batch({ from, signal }),
  );
  checkPurge(query, batch.receipt);
  return batch as Batch<Items[L]>;
}

/** The page shows what a purge from before its snapshot has left, and says so. */
const retained = (query: URLSearchParams) => change(query, { retained_only: "true" });

/** Fails if a purge has changed the snapshot that was asked for: figures would no longer agree. */
function checkPurge(query: URLSearchParams, { purged, fingerprint }: { purged?: boolean; fingerprint?: string }) {
  if (purged && query.has("as_of") && (query.get("fingerprint") ?? fingerprint) !== fingerprint) {
    throw new RequestError("purged", "a purge may have removed events from this scope since its snapshot was taken");
  }
}

function parseEvent(source: string): AuditEvent {
  return { ...JSON.parse(source), source };
}

function parseEvents(text: string): Page<AuditEvent> {
  const page = JSON.parse(text);
  const tree = parseTree(text);
  const nodes = tree && findNodeAtLocation(tree, ["items"])?.children;
  return { ...page, items: nodes?.map(({ offset, length }) => parseEvent(text.slice(offset, offset + length))) };
}
