import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { currentKey, signOut } from "../state/session";
import { RequestError, send } from "./request";
import type { paths } from "./schema";
import type { AuditEvent, Page } from "./types";

/** What each route answers to a GET. */
export type Answers = {
  [P in keyof paths as paths[P]["get"] extends JSONAnswer<unknown> ? P : never]: paths[P]["get"] extends JSONAnswer<
    infer Body
  >
    ? Body
    : never;
};
type JSONAnswer<Body> = { responses: { 200: { content: { "application/json": Body } } } };

/** Reads a route of the API with the session's key. A key that the server refuses ends the session. */
export async function get<P extends keyof Answers>(path: P, query: URLSearchParams, signal: AbortSignal) {
  return onSnapshot(query, await getText(path, query, signal)) as Answers[P];
}

/** Reads a page of events, each with its exact text. */
export async function getEvents(query: URLSearchParams, signal: AbortSignal): Promise<Page<AuditEvent>> {
  const text = await getText("/v1/events", query, signal);
  const page: Page<AuditEvent> = onSnapshot(query, text);
  const tree = parseTree(text);
  const nodes = (tree && findNodeAtLocation(tree, ["items"])?.children) ?? [];
  const sources = nodes.map(({ offset, length }) => text.slice(offset, offset + length));
  return { ...page, items: sources.map(parseEvent) };
}

/** Reads one event, with its exact text. */
export async function getEvent(id: string, query: URLSearchParams, signal: AbortSignal): Promise<AuditEvent> {
  return parseEvent(await getText(`/v1/events/${encodeURIComponent(id)}`, query, signal));
}

/** Parses an answer, unless a purge has changed the snapshot that was asked for: figures would no longer agree. */
function onSnapshot(query: URLSearchParams, text: string) {
  const answer = JSON.parse(text);
  if (answer.purged && query.has("as_of") && (query.get("fingerprint") ?? answer.fingerprint) !== answer.fingerprint) {
    throw new RequestError("purged", "a purge may have removed events from this scope since its snapshot was taken");
  }
  return answer;
}

function parseEvent(source: string): AuditEvent {
  return { ...JSON.parse(source), source };
}

async function getText(path: string, query: URLSearchParams, signal: AbortSignal): Promise<string> {
  return (await call(`${path}?${query}`, signal)).text();
}

/** Sends any request with the session's key: a GET or, given JSON to send, a POST. */
export async function call(target: string, signal?: AbortSignal, json?: object): Promise<Blob> {
  try {
    // Relative, so that the page works behind a proxy that serves it under a prefix.
    return await send(`.${target}`, currentKey() ?? "", signal, json);
  } catch (error) {
    if (error instanceof RequestError && error.code === "unauthorized" && !signal?.aborted) signOut(error.message);
    throw error;
  }
}
