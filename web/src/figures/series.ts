import { get } from "../api/client";
import type { OutcomeCounts } from "../api/types";
import { day, hour, instant } from "../scope/calendar";
import { change } from "../state/route";

/** Times are milliseconds since 1970. */
export interface Span {
  start: number;
  end: number;
}

export interface Slot extends Span {
  count: number;
  outcomes: OutcomeCounts;
}

export interface Series extends Span {
  interval: string;
  slots: Slot[];
  /** Slots after now, in a range with no end. They stay off the axis, which one wrong clock would flatten. */
  future: Slot[];
}

/** Counts a scope's events by the finest unit of time that gives a few hundred slots at most. */
export async function loadSeries(scope: URLSearchParams, signal: AbortSignal): Promise<Series> {
  const now = Date.now();
  async function edge(sort: string) {
    const query = change(scope, { sort, limit: 1, fields: "id", include_total: "false" });
    const [event] = (await get("/v1/events", query, signal)).items;
    return event ? Date.parse(event.timestamp) : now;
  }

  const [from, to] = [scope.get("from"), scope.get("to")];
  const start = from ? Date.parse(from) : await edge("timestamp");
  const last = to ? Date.parse(to) : from && start < now ? now : await edge("-timestamp");
  const end = !to && start < now ? Math.min(last, now) : last;
  const length = end - start;
  const interval = length <= 8 * hour ? "minute" : length <= 15 * day ? "hour" : length <= 400 * day ? "day" : "month";

  const { buckets } = await get("/v1/stats/events", change(scope, { interval }), signal);
  const all = buckets.map((bucket) => ({
    ...bucket,
    start: Date.parse(bucket.start ?? ""),
    end: Date.parse(bucket.end ?? ""),
  }));
  const slots = all.filter((slot) => slot.start <= end);
  return {
    interval,
    slots,
    future: all.slice(slots.length),
    start: Math.min(start, slots[0]?.start ?? start),
    end: Math.max(end, slots.at(-1)?.end ?? end),
  };
}

/** The `from` and `to` of the part of a span that lies in a scope. */
export function within(scope: URLSearchParams, { start, end }: Span) {
  const [from, to] = [scope.get("from"), scope.get("to")];
  return {
    from: from && Date.parse(from) >= start ? from : instant(start),
    to: to && Date.parse(to) < end ? to : instant(end),
  };
}
