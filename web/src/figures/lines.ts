import type { FlowNode, StoredEvent } from "../api/types";
import type { Span } from "./series";

/** A flow's heading or, with `event`, one of its steps. A step's span is the wait since the event before it in time. */
export interface Line extends Partial<Span> {
  flow: FlowNode;
  event?: StoredEvent;
}

/** Lays out a tree from its root, with each flow once, directly under the step that started it. */
export function layOut(flows: FlowNode[]): Line[] {
  const unplaced = new Map(flows.map((flow) => [flow.correlation_id, flow]));
  const lines: Line[] = [];

  function place(flow: FlowNode) {
    unplaced.delete(flow.correlation_id);
    const { events = [] } = flow;
    const inTime = events.toSorted((a, b) => timeOf(a) - timeOf(b));
    const previous = new Map(inTime.map((event, index) => [event, inTime[index - 1] ?? event]));
    const [first, last] = [inTime[0], inTime.at(-1)];
    lines.push({ flow, start: first && timeOf(first), end: last && timeOf(last) });

    for (const event of events) {
      lines.push({ flow, event, start: timeOf(previous.get(event) ?? event), end: timeOf(event) });
      const child = unplaced.get(event.target_flow?.correlation_id ?? "");
      if (child?.parent === flow.correlation_id) place(child);
    }
  }

  for (const flow of unplaced.values()) place(flow);
  return lines;
}

const timeOf = (event: StoredEvent) => Date.parse(event.timestamp);

/** Lines in a row that are left out, from the index `from` of the whole timeline. None of them is a failure. */
export interface Gap {
  from: number;
  hidden: number;
}

const longestUnfolded = 100;
const neighbours = 2;
export const linesAnOpening = 200;

/**
 * Folds a long timeline to its failures, its ends and the selected event, each with its neighbours. `opened` has the
 * `from` of each gap that the user has opened.
 */
export function fold(lines: Line[], opened: number[], selected: string | null): (Line | Gap)[] {
  if (lines.length <= longestUnfolded) return lines;
  const shown = lines.map(() => false);
  lines.forEach(({ event }, at) => {
    const matters = at === 0 || at === lines.length - 1 || event?.outcome === "failure" || event?.id === selected;
    if (matters) shown.fill(true, Math.max(0, at - neighbours), at + neighbours + 1);
  });
  for (const from of opened) shown.fill(true, from, from + linesAnOpening);

  const rows: (Line | Gap)[] = [];
  lines.forEach((line, at) => {
    const last = rows.at(-1);
    if (shown[at]) rows.push(line);
    else if (last && "hidden" in last) last.hidden++;
    else rows.push({ from: at, hidden: 1 });
  });
  return rows;
}
