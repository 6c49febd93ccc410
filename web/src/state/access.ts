// What the caller may see, so that the page offers nothing that the server would refuse.
import { type Caller, caller, sessionState } from "./session";

export const can = (permission: Caller["can"][number]) => caller().can.includes(permission);

/** The filters that every read must have. */
export const pin = (): Record<string, string[]> => sessionState().session?.caller.pin ?? {};

export const isPinned = () => Object.keys(pin()).length > 0;

/** A flow's figures cover events that may lie outside any pin. */
export const seesWholeFlows = () => !isPinned();

export const seesSystemLog = () => can("admin") && !isPinned();

export const seesWholeEntities = () => Object.keys(pin()).every((name) => ["entity_type", "entity_id"].includes(name));

/** Returns a copy of a query with each pinned filter that it lacks. */
export function withPin(query: URLSearchParams): URLSearchParams {
  const missing = Object.entries(pin()).filter(([name]) => !query.has(name));
  return new URLSearchParams([...query, ...missing.flatMap(([name, values]) => values.map((value) => [name, value]))]);
}
