// Every figure on a screen is read with one scope: absolute times, one `as_of` and its fingerprint. A link that
// carries that scope therefore opens exactly what was counted, however much is written meanwhile.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { get } from "../api/client";
import { resolveBound } from "../scope/calendar";
import { type Changes, change, href } from "./route";

export interface Snapshot {
  scope: URLSearchParams;
  zone: string;
  /** Whether a purge overlaps the scope. Its reads and links then ask for what is retained. */
  purged: boolean;
  /** The address of another screen on this snapshot, with the scope narrowed by `changes`. */
  link(path: string, changes?: Changes): string;
  /** Moves to the head of the log. */
  refresh(): void;
}

export const SnapshotContext = createContext<Snapshot | undefined>(undefined);

export function useSnapshot(): Snapshot {
  const snapshot = useContext(SnapshotContext);
  if (!snapshot) throw new Error("useSnapshot is called outside a screen");
  return snapshot;
}

/** The changes that release a scope from its snapshot. */
export const unpinned = { as_of: null, fingerprint: null };

/** The changes that accept the purges so far. */
export const retained = { retained_only: "true" };

/** The same, for a scope whose fingerprint may be from before one. */
export const retainedNow = { ...retained, fingerprint: null };

/** Fixes a scope's times and its place in the log. The server judges the scope as it was written. */
export async function takeSnapshot(
  asked: URLSearchParams,
  refresh: () => void,
  signal: AbortSignal,
): Promise<Snapshot> {
  const head = await get("/v1/events", change(asked, { limit: 0, include_total: "false" }), signal);
  const zone = asked.get("timezone") ?? "UTC";
  const now = Date.now();
  const scope = change(asked, {
    from: resolveBound(asked.get("from"), zone, now),
    to: resolveBound(asked.get("to"), zone, now),
    as_of: head.as_of,
    fingerprint: head.fingerprint,
    ...(head.purged && retained),
  });
  return { scope, zone, purged: head.purged ?? false, refresh, link: (path, changes) => href(path, scope, changes) };
}
