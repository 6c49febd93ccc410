// The paths of an event, as a filter and `group_by` name them.
import { get } from "../api/client";
import { change } from "../state/route";
import { retainedNow } from "../state/snapshot";
import { pageSize } from "../state/useWalk";
import { pathOf } from "./terms";

export const standardFields =
  `activity_type outcome error_code entity.type entity.id actor.id actor.actor_type actor.role
  actor.id_type activity_group activity_status activity_id activity_sequence parent_flow.type parent_flow.group
  parent_flow.correlation_id target_flow.type target_flow.group target_flow.correlation_id timestamp received_at seq
  id`.split(/\s+/);

export const changeFields = ["entity.before_value", "entity.after_value"];
export const restrictedFields = ["actor.name", "actor.context", ...changeFields, "raw"];

const freeJSON = ["context", ...restrictedFields.filter((field) => field !== "actor.name")];

const isIn = (path: string, field: string) => `${path.replaceAll(/["']/g, "")}.`.startsWith(`${field}.`);

/** The restricted field that a path, or the parameter `session_id`, lies in. */
export const restrictedFieldOf = (path: string) =>
  path === "session_id" ? "actor.context" : restrictedFields.find((field) => isIn(path, field));

export const isFreeJSON = (path: string) => freeJSON.some((field) => isIn(path, field));

const mostDepth = 4;
const mostPaths = 1000;

/** The keys of each path in `metadata` and `context` of the latest events in a scope. */
export async function loadPaths(scope: URLSearchParams, signal: AbortSignal): Promise<string[][]> {
  const query = change(scope, { ...retainedNow, fields: "metadata,context", limit: pageSize, include_total: "false" });
  const paths = new Map<string, string[]>();
  function visit(value: unknown, keys: string[]) {
    if (value === undefined || paths.size >= mostPaths) return;
    if (Array.isArray(value)) visit(value[0], keys);
    else if (!value || typeof value !== "object" || keys.length > mostDepth) paths.set(pathOf(keys), keys);
    else for (const [key, inner] of Object.entries(value)) visit(inner, [...keys, key]);
  }
  const { items } = await get("/v1/events", query, signal);
  for (const field of ["metadata", "context"] as const) for (const event of items) visit(event[field], [field]);
  return [...paths].sort(([a], [b]) => a.localeCompare(b)).map(([, keys]) => keys);
}
