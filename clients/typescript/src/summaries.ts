// The checks on the reads that have one answer.
import { incomplete, unexpected } from "./errors.js";
import { isList } from "./json.js";
import type { ChangeStats, FlowTree } from "./types.js";

export function checkSum(parts: { count: number }[], total: number) {
  if (!isList(parts)) throw unexpected("it lacks its counts");
  const sum = parts.reduce((sum, { count }) => sum + count, 0);
  if (sum !== total) throw incomplete(`the counts add up to ${sum}, but total_in_scope is ${total}`);
}

export function checkChanges({ paths, total_in_scope: total }: ChangeStats) {
  if (!isList(paths)) throw unexpected("it lacks its paths");
  for (const { changes } of paths) {
    if (changes > total) throw incomplete(`a path has ${changes} changes, but total_in_scope is ${total}`);
  }
}

/** Fails if an event is missing, or a flow that one of them starts. */
export function checkTree({ flows }: FlowTree, withEvents: boolean) {
  if (!isList(flows) || (withEvents && !flows.every(({ events }) => isList(events)))) {
    throw unexpected("it lacks its flows or events");
  }
  if (flows.length === 0) throw incomplete("the tree has no root");
  if (!withEvents) return;
  const present = new Set(flows.map((flow) => flow.correlation_id));
  for (const { events = [], event_count } of flows) {
    if (events.length !== event_count) {
      throw incomplete(`a flow of the tree has ${events.length} of its ${event_count} events`);
    }
    for (const { id, target_flow } of events) {
      const target = target_flow?.correlation_id;
      if (target && !present.has(target)) throw incomplete(`the tree lacks the flow that event ${id} starts`);
    }
  }
}
