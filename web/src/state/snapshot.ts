// Every figure on a screen is read with one scope: absolute times, one `as_of` and its fingerprint. A link that
// carries that scope therefore opens exactly what was counted, however much is written meanwhile.

import { RequestError } from "auditapi";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { get } from "../api/client";
import { resolveBound } from "../scope/calendar";
import { type Changes, change } from "./route";
import type { Tail } from "./useTail";

/** A scope at one place in the log. */
export interface Moment {
  scope: URLSearchParams;
  zone: string;
  /** What relative times count back from. */
  now: number;
  /** Whether a purge overlaps the scope. Its reads and links then ask for what is retained. */
  purged: boolean;
  /** How many events an erasure has left the filter unable to judge. */
  unjudged?: number;
}

export interface Snapshot extends Moment {
  /** Set while the screen is live. `scope` then moves on with each arrival. */
  tail?: Tail;
  /** The address of another screen on this snapshot, with the scope narrowed by `changes`. */
  link(path: string, changes?: Changes): string;
  /** The address of this screen with one more condition in its filter. */
  narrow(filter: string): string;
}

export const SnapshotContext = createContext<Snapshot | undefined>(undefined);

export function useSnapshot(): Snapshot {
  const snapshot = useContext(SnapshotContext);
  if (!snapshot) throw new Error("useSnapshot is called outside a screen");
  return snapshot;
}

/** The changes that release a scope from its snapshot. */
export const atHead = { as_of: null, fingerprint: null };

/** The changes that accept the purges so far. */
export const retained = { retained_only: "true" };

/** The same, for a scope whose fingerprint may be from before one. */
export const retainedNow = { ...retained, fingerprint: null };

/**
 * Fixes a scope's times and its place in the log. The server judges the scope as it was written. A purged scope gives
 * what is retained, unless it names a snapshot: that one is gone, and the user must be told.
 */
export async function takeSnapshot(asked: URLSearchParams, signal: AbortSignal): Promise<Moment> {
  const headOf = (changes?: Changes) =>
    get("/v1/events", change(asked, { limit: 0, include_total: "false", ...changes }), signal);
  const head = await headOf().catch((error) => {
    if (error instanceof RequestError && error.code === "purged" && !asked.has("as_of")) return headOf(retained);
    throw error;
  });
  const zone = asked.get("timezone") ?? "UTC";
  const now = Date.now();
  const scope = change(asked, {
    from: resolveBound(asked.get("from"), zone, now),
    to: resolveBound(asked.get("to"), zone, now),
    as_of: head.as_of,
    fingerprint: head.fingerprint,
    ...(head.purged && retained),
  });
  return { scope, zone, now, purged: head.purged ?? false, unjudged: head.unjudged };
}
