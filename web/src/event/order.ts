// The API breaks ties in time by id, which is random. A history needs them in the order in which they were stored.
import type { StoredEvent } from "../api/types";
import type { Walk } from "../state/useWalk";

const mostHeldBack = 1000;

/**
 * Orders the events that share a timestamp by `seq`. Those at the end of an unfinished walk are held back, since the
 * next page may have others that go between them. If they are too many for that, the walk gets a `caveat`.
 */
export function inStoredOrder<E extends StoredEvent>(walk: Walk<E>, sort?: string): Walk<E> & { caveat?: string } {
  if (sort === "seq") return walk;
  const direction = sort === "timestamp" ? 1 : -1;
  const ties = [...Map.groupBy(walk.items, (event) => event.timestamp).values()];
  const unfinished = walk.whole ? 0 : (ties.at(-1)?.length ?? 0);
  if (unfinished > 1 && unfinished < mostHeldBack) ties.pop();
  return {
    ...walk,
    items: ties.flatMap((events) => events.sort((a, b) => direction * (a.seq - b.seq))),
    caveat:
      unfinished >= mostHeldBack
        ? "Events that are not loaded yet may go between those that share the last time shown."
        : undefined,
  };
}
