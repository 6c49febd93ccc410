// The API orders a flow type's steps by activity_sequence, and by name where events have none. This finds the order
// in which such steps come, from a few recent flows.
import { get } from "../api/client";
import { change } from "../state/route";
import { retainedNow } from "../state/snapshot";
import { pageSize } from "../state/useWalk";

const flowsToChooseFrom = 50;

/** The mean place of each step in the sampled flows. It is empty if the API's own order is the better one. */
export async function loadStepPlaces(scope: URLSearchParams, type: string, signal: AbortSignal) {
  const ofType = { ...(type && { flow_type: type }), fields: "type,event_count", include_total: "false" };
  const recent = await get("/v1/flows", change(scope, { ...ofType, limit: flowsToChooseFrom }), signal);
  const longestFirst = recent.items
    .filter((flow) => (flow.type ?? "") === type)
    .sort((a, b) => (b.event_count ?? 0) - (a.event_count ?? 0));
  const ids: string[] = [];
  let room = pageSize;
  for (const { correlation_id, event_count = 0 } of longestFirst) {
    room -= event_count;
    if (room >= 0 || ids.length === 0) ids.push(correlation_id);
  }
  if (ids.length === 0) return new Map<string, number>();

  const query = change(null, {
    ...retainedNow,
    log: scope.get("log"),
    as_of: scope.get("as_of"),
    correlation_id: ids,
    fields: "activity_type,activity_sequence,parent_flow",
    sort: "timestamp",
    limit: pageSize,
    include_total: "false",
  });
  const events = (await get("/v1/events", query, signal)).items
    .filter((event) => ids.includes(event.parent_flow?.correlation_id ?? ""))
    .sort((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp) || a.seq - b.seq);
  if (events.some((event) => event.activity_sequence !== undefined)) return new Map<string, number>();

  const sightings = [...Map.groupBy(events, (event) => event.parent_flow?.correlation_id).values()].flatMap((flow) =>
    [...new Set(flow.map((event) => event.activity_type ?? ""))].map((step, place) => ({ step, place })),
  );
  return new Map(
    [...Map.groupBy(sightings, ({ step }) => step)].map(([step, seen]) => [
      step,
      seen.reduce((sum, { place }) => sum + place, 0) / seen.length,
    ]),
  );
}
