import { RequestError } from "auditapi";
import { useState } from "preact/hooks";
import { getEvents } from "../api/client";
import type { AuditEvent } from "../api/types";
import { change } from "./route";
import { useSnapshot } from "./snapshot";
import { pause, useTask } from "./useLoad";
import { pageSize } from "./useWalk";

const pollMilliseconds = 1000;
const mostArrivals = 1000;

export interface Tail {
  /** Every event in scope that was stored after the snapshot, the last to arrive first. */
  arrivals: AuditEvent[];
  /** Set while the log cannot be read. The tail goes on trying, and misses nothing. */
  error?: Error;
}

/**
 * Follows the log by `seq`, so that late events appear too. When too many arrive, or a purge takes some first, it
 * takes a new snapshot.
 */
export function useTail(live: boolean): Tail {
  const { scope, refresh } = useSnapshot();
  const [tail, setTail] = useState<Tail>({ arrivals: [] });

  useTask(`${live} ${scope}`, async (signal) => {
    let arrivals: AuditEvent[] = [];
    let query = change(scope, { as_of: null, after_seq: scope.get("as_of"), sort: "seq", limit: pageSize });
    query.delete("retained_only"); // or a purge that overtook the tail would go unnoticed
    setTail({ arrivals });
    while (live) {
      await pause(pollMilliseconds, signal);
      try {
        const page = await getEvents(query, signal);
        if (page.next_cursor !== null || page.purged || arrivals.length > mostArrivals) return refresh();
        arrivals = [...page.items.toReversed(), ...arrivals];
        query = change(query, { after_seq: page.as_of, fingerprint: page.fingerprint });
        setTail((old) => (old.error || page.items.length > 0 ? { arrivals } : old));
      } catch (error) {
        if (error instanceof RequestError && error.code === "purged" && !signal.aborted) return refresh();
        if (!signal.aborted) setTail({ arrivals, error: error as Error });
      }
    }
  });

  return tail;
}
