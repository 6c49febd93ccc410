import { RequestError } from "auditapi";
import { get, getBatch } from "../api/client";
import type { FlowNode, StoredEvent } from "../api/types";
import { mostValues } from "../scope/filters";
import { holding, lacking, narrowed } from "../scope/terms";
import { type Changes, change } from "../state/route";

export interface Tree {
  flows: FlowNode[];
  /** How many of its events have failed, by flow. */
  failures: Map<string, number>;
  /** Set if the flows come without their events, which are too many. */
  outline: boolean;
  purged?: boolean;
  unmatched?: string[];
  /** The events of other flows, or of none, that start one of these. */
  starters: StoredEvent[];
  /** Scopes that together have the flows' events and the starters, each once. One can name only so many flows. */
  parts: URLSearchParams[];
}

export const isTooLarge = (error?: Error) => error instanceof RequestError && error.code === "too_large";

/** Reads the flow that a scope names, all that it started, and what started them. */
export async function loadTree(root: URLSearchParams, finalSteps: string[], signal: AbortSignal): Promise<Tree> {
  const read = (changes?: Changes) =>
    get("/v1/flows:tree", change(root, { final_step: finalSteps, timezone: null, ...changes }), signal);
  let outline = false;
  const tree = await read().catch((error) => {
    outline = isTooLarge(error);
    if (!outline) throw error;
    return read({ events: "false" });
  });
  // A flow that is only a target comes with the events that start it, which have their places elsewhere.
  const flows = tree.flows.map((flow) => (flow.target_only ? { ...flow, events: [], event_count: 0 } : flow));

  const ids = flows.map((flow) => flow.correlation_id);
  const inTree = new Set(ids);
  const failures = new Map(
    flows.map(({ correlation_id, events = [] }) => [
      correlation_id,
      events.filter((event) => event.outcome === "failure").length,
    ]),
  );
  const [starters, parts]: [StoredEvent[], URLSearchParams[]] = [[], []];
  for (let at = 0; at < ids.length; at += mostValues) {
    const some = ids.slice(at, at + mostValues);
    const scope = change(root, { correlation_id: some });
    if (outline) {
      const failed = change(scope, { outcome: "failure", group_by: "parent_flow.correlation_id" });
      const { buckets } = await get("/v1/stats/events", failed, signal);
      for (const { group = "", count } of buckets) if (some.includes(group)) failures.set(group, count);
    }
    // The parameter matches an event's target flow too, so the scope also has the events that lead into these flows.
    const leadingIn = (await loadLinks(scope, signal)).filter((event) => !some.includes(parentOf(event)));
    starters.push(...leadingIn.filter((event) => !inTree.has(parentOf(event))));
    const elsewhere = leadingIn.map(parentOf).filter((id) => inTree.has(id));
    parts.push(narrowed(scope, ...elsewhere.map((id) => holding("parent_flow.correlation_id", id).not)));
  }
  return { flows, failures, outline, purged: tree.purged, unmatched: tree.unmatched_final_steps, starters, parts };
}

const parentOf = (event: StoredEvent) => event.parent_flow?.correlation_id ?? "";

/** Every event in a scope that names a target flow. */
async function loadLinks(scope: URLSearchParams, signal: AbortSignal): Promise<StoredEvent[]> {
  const query = change(narrowed(scope, lacking("target_flow.correlation_id").not), {
    sort: "timestamp,seq",
    fields: "activity_type,outcome,error_code,parent_flow",
  });
  const links: StoredEvent[] = [];
  for (let from: string | undefined, done = false; !done; ) {
    const batch = await getBatch("events", query, from, signal);
    links.push(...batch.items);
    ({ position: from, done } = batch);
  }
  return links;
}
