import { get, getBatch } from "../api/client";
import type { FlowNode, StoredEvent } from "../api/types";
import { mostValues } from "../scope/filters";
import { change } from "../state/route";

export interface Tree {
  flows: FlowNode[];
  purged?: boolean;
  /** The events of other flows, or of none, that start one of these. */
  starters: StoredEvent[];
  /** The scope of exactly the flows' events and the starters, unless the flows are too many for a filter. */
  scope?: URLSearchParams;
}

/** Reads the flow that a scope names, all that it started, and what started them. */
export async function loadTree(root: URLSearchParams, finalSteps: string[], signal: AbortSignal): Promise<Tree> {
  const { flows, purged } = await get(
    "/v1/flows:tree",
    change(root, { final_step: finalSteps, timezone: null }),
    signal,
  );
  const named = flows.length <= mostValues ? flows : flows.slice(0, 1);
  const scope = change(root, { correlation_id: named.map((flow) => flow.correlation_id) });
  const inTree = new Set(flows.flatMap((flow) => flow.events.map((event) => event.id)));
  const own = new Set(named.flatMap((flow) => flow.events.map((event) => event.id)));

  // The filter matches an event's target flow too, so whatever it has beyond the flows' own events starts one.
  const { total_in_scope: total = 0 } = await get("/v1/events", change(scope, { limit: 0 }), signal);
  const others: StoredEvent[] = [];
  const fields = "activity_type,outcome,error_code,parent_flow,actor.id";
  for (let from: string | undefined, done = false; !done && own.size + others.length < total; ) {
    const batch = await getBatch("events", change(scope, { sort: "timestamp", fields }), from, signal);
    others.push(...batch.items.filter((event) => !own.has(event.id)));
    ({ position: from, done } = batch);
  }
  return {
    flows,
    purged,
    starters: others.filter((event) => !inTree.has(event.id)),
    scope: named === flows ? scope : undefined,
  };
}
