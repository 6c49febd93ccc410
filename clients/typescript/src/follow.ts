import { incomplete, invalid } from "./errors.js";
import { List } from "./list.js";
import { changed } from "./scope.js";
import { sleep, type Transport } from "./transport.js";
import { type Mark, parsePosition } from "./tripwire.js";
import type { Event } from "./types.js";
import { type Batch, type ResumeOptions, toBatch, walk } from "./walk.js";

export interface FollowOptions extends ResumeOptions {
  /** How many milliseconds to wait once the follower has caught up. The default is 1,000. */
  pollInterval?: number;
}

/** Chains whole walks, each of which begins at the snapshot of the last. */
export async function* follow(
  transport: Transport,
  scope: URLSearchParams,
  options: FollowOptions,
): AsyncGenerator<Batch<Event>, never> {
  const { pollInterval = 1000, signal } = options;
  if (!(pollInterval > 0)) throw invalid("pollInterval must be above 0");
  if (scope.has("as_of")) throw invalid("a scope that is pinned with as_of cannot be followed");
  if ((scope.get("sort") ?? "seq") !== "seq") throw invalid("a log is followed in the order of seq");
  const name = `follow ${changed(scope, { after_seq: null, fingerprint: null, sort: null })}`;

  let saved = parsePosition(options.from);
  let after: Mark = saved?.after ?? {
    seq: Number(scope.get("after_seq")),
    fingerprint: scope.get("fingerprint") ?? undefined,
  };
  for (;;) {
    const began = after;
    const query = changed(scope, { after_seq: began.seq, fingerprint: began.fingerprint });
    for await (const { items, at } of walk(new List<Event>(transport, "/v1/events", query, name), saved, options)) {
      const { count, as_of, fingerprint } = at.receipt;
      if (count > as_of - began.seq) {
        throw incomplete(`${count} items cannot lie between seq ${began.seq} and as_of ${as_of}`);
      }
      if (items.length > 0 || (!saved && as_of > began.seq)) yield toBatch({ items, at: { ...at, after: began } });
      after = { seq: as_of, fingerprint };
    }
    if (!saved) await sleep(pollInterval, signal); // After a saved walk, the log may be far ahead.
    saved = undefined;
  }
}
