// What the caller may see, so that the page offers nothing that the server would refuse.
import { type Caller, caller, sessionState } from "./session";

export const can = (permission: Caller["can"][number]) => caller().can.includes(permission);

/** Whether this is the frame of an <audit-log>. The page itself lets nobody frame it. */
export const embedded = parent !== window;

/** The restricted fields that are read with no Reveal: actors' names, where a host has put them in its token. */
const shownAtOnce = () => (embedded && caller().restricted?.includes("actor.name") ? ["actor.name"] : []);

/** Those of some restricted fields that Reveal can add for the caller. `restricted` stands for all of them. */
export function revealable(fields: string[]): string[] {
  if (can("restricted")) return fields;
  const wanted = (field: string) => fields.includes(field) || fields.includes("restricted");
  return (caller().restricted ?? []).filter((field) => wanted(field) && !shownAtOnce().includes(field));
}

/** The `fields` of a read of events, with any restricted ones that are to be revealed. */
export function eventFields(revealed: string[] = []): string | null {
  const restricted = new Set([...shownAtOnce(), ...revealed]);
  return restricted.size ? ["standard", ...restricted].join() : null;
}

/** The filters that every read must have. */
export const pin = (): Record<string, string[]> => sessionState().session?.caller.pin ?? {};

export const isPinned = () => Object.keys(pin()).length > 0;

/** A flow's figures cover events that may lie outside any pin. */
export const seesWholeFlows = () => !isPinned();

export const seesSystemLog = () => can("admin") && !isPinned();

/** With only `export`, a key has its own schedules there. */
export const seesOperations = () => !embedded && !isPinned() && (can("admin") || can("export"));

export const seesWholeEntities = () => Object.keys(pin()).every((name) => ["entity_type", "entity_id"].includes(name));

/** Returns a copy of a query with each pinned filter that it lacks. */
export function withPin(query: URLSearchParams): URLSearchParams {
  const missing = Object.entries(pin()).filter(([name]) => !query.has(name));
  return new URLSearchParams([...query, ...missing.flatMap(([name, values]) => values.map((value) => [name, value]))]);
}
