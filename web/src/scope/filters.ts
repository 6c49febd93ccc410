import type { operations } from "auditapi";
import { pathOf } from "./terms";

type Parameter = keyof NonNullable<operations["listEvents"]["parameters"]["query"]>;

/** Each filter of the API, with the paths of an event that it matches. */
const paths = {
  activity_type: ["activity_type"],
  outcome: ["outcome"],
  error_code: ["error_code"],
  entity_type: ["entity.type"],
  entity_id: ["entity.id"],
  actor_id: ["actor.id"],
  actor_type: ["actor.actor_type"],
  actor_role: ["actor.role"],
  flow_type: ["parent_flow.type", "target_flow.type"],
  correlation_id: ["parent_flow.correlation_id", "target_flow.correlation_id"],
  activity_group: ["activity_group"],
  activity_status: ["activity_status"],
  session_id: ["actor.context.session_id"],
} satisfies Partial<Record<Parameter, string[]>>;

export const filters = Object.keys(paths);

/** The most values that the API takes for one filter. */
export const mostValues = 200;

/** Whether a scope may hold failures. If not, asking it for them would widen it. */
export const admitsFailures = (scope: URLSearchParams) => !scope.has("outcome") || scope.has("outcome", "failure");

/** Whether each of a field's groups in the stats is exactly what a filter on that value lists. */
export const groupsExactly = (field: string) => !["flow_type", "correlation_id", "session_id"].includes(field);

/** Whether a field has few enough values for the most common to be worth suggesting. */
export const suggestible = (field: string) => !["entity_id", "correlation_id", "session_id"].includes(field);

/** The path of the field that a parameter matches. Anything else is a path already. */
export function pathBehind(field: string): string {
  const [, key] = /^metadata\.([^"].*)/s.exec(field) ?? [];
  if (key) return pathOf(["metadata", key]);
  return Object.entries(paths).find(([name]) => name === field)?.[1][0] ?? field;
}
