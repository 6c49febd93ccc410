import { RequestError } from "auditapi";
import { useState } from "preact/hooks";
import { getEvents } from "../api/client";
import type { AuditEvent } from "../api/types";
import { eventFields } from "./access";
import { change } from "./route";
import { pause, useTask } from "./useLoad";
import { pageSize } from "./useWalk";

const pollMilliseconds = 1000;
const patienceMilliseconds = 5000;
const mostArrivals = 1000;

export interface Tail {
  /** The snapshot that the tail set out from. */
  start: URLSearchParams;
  /** The snapshot that holds the start's events and the arrivals, and no others. */
  reached: URLSearchParams;
  /** Every event in scope that was stored after the start, the last to arrive first. */
  arrivals: AuditEvent[];
  /** Why the log cannot be read just now. The tail goes on trying, and misses nothing. */
  trouble?: string;
}

/**
 * Follows the log by `seq` while `live`, so that late events appear too, and otherwise stays where it is. When too
 * many arrive, or a purge takes some first, it calls for a new snapshot.
 */
export function useTail(start: URLSearchParams | undefined, live: boolean, refresh: () => void): Tail | undefined {
  const [saved, save] = useState<Tail>();
  const current = start && (saved?.start === start ? saved : { start, reached: start, arrivals: [] });

  useTask(`${live} ${start}`, async (signal) => {
    if (!current || !live) return;
    let tail: Tail = current;
    const report = (changes: Partial<Tail>) => {
      tail = { ...tail, ...changes };
      if (!signal.aborted) save(tail);
    };
    // Without retained_only, since a purge that overtook the tail would otherwise go unnoticed.
    const following = { as_of: null, retained_only: null, sort: "seq", limit: pageSize, fields: eventFields() };
    let query = change(tail.reached, { ...following, after_seq: tail.reached.get("as_of") });
    for (;;) {
      await pause(pollMilliseconds, signal);
      const overdue = setTimeout(() => report({ trouble: "the server has not answered" }), patienceMilliseconds);
      try {
        const { items, as_of, fingerprint, next_cursor, purged } = await getEvents(query, signal);
        if (next_cursor !== null || purged || tail.arrivals.length > mostArrivals) return refresh();
        query = change(query, { after_seq: as_of, fingerprint });
        if (items.length === 0 && !tail.trouble) continue;
        const arrivals = [...items.toReversed(), ...tail.arrivals];
        report({ arrivals, reached: change(tail.reached, { as_of, fingerprint }), trouble: undefined });
      } catch (error) {
        if (error instanceof RequestError && error.code === "purged" && !signal.aborted) return refresh();
        report({ trouble: (error as Error).message });
      } finally {
        clearTimeout(overdue);
      }
    }
  });

  return current;
}
