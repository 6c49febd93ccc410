// Ranks the values of a field. The API's `top` keeps those with the most events, which need not be the worst.

import { RequestError } from "auditapi";
import { get } from "../api/client";
import type { Bucket, Outcome } from "../api/types";
import { admitsFailures, mostValues } from "../scope/filters";
import { type Changes, change } from "../state/route";
import { count } from "../ui/format";

const mostTop = 1000;

export const scores = {
  failures: (bucket: Bucket) => bucket.outcomes.failure,
  rate: (bucket: Bucket) => bucket.outcomes.failure / bucket.count,
  events: (bucket: Bucket) => bucket.count,
};

export type Rank = keyof typeof scores;

export interface Ranking {
  /** The values, worst first. */
  ranked: Bucket[];
  /** The events that have no value, or one that is not listed. */
  others: Bucket[];
  /** Which values are listed, if not all are. */
  extent?: string;
  /** Set if a value that is not listed may be worse than one that is. */
  inexact?: boolean;
}

export async function loadRanking(scope: URLSearchParams, field: string, rank: Rank, signal: AbortSignal) {
  const read = async (changes: Changes) =>
    (await get("/v1/stats/events", change(scope, { group_by: field, ...changes }), signal)).buckets;
  const inOrder = (buckets: Bucket[]): Ranking => ({
    ranked: buckets
      .filter((bucket) => bucket.group)
      .sort((a, b) => scores[rank](b) - scores[rank](a) || b.count - a.count),
    others: buckets.filter((bucket) => !bucket.group),
  });

  try {
    return inOrder(await read({}));
  } catch (error) {
    // There are too many values for one answer. Any other fault of a parameter comes up again below.
    if (!(error instanceof RequestError && error.code === "invalid_parameter")) throw error;
  }
  if (rank === "events" || !admitsFailures(scope)) {
    return { ...inOrder(await read({ top: mostTop })), extent: `The ${count(mostTop)} values with the most events` };
  }

  const failing = await read({ outcome: "failure", top: mostTop });
  const values = failing.flatMap((bucket) => bucket.group || []);
  const listed: Bucket[] = [];
  for (let at = 0; at < values.length; at += mostValues) {
    const some = values.slice(at, at + mostValues);
    listed.push(...(await read({ [field]: some })).filter((bucket) => some.includes(bucket.group ?? "")));
  }
  const cut = failing.some((bucket) => bucket.rest);
  return {
    ...inOrder([...listed, ...(await read({ group_by: null })).map((all) => without(all, listed))]),
    extent: cut ? `The ${count(values.length)} values with the most failures` : "Every value that has a failure",
    inexact: cut && rank === "rate",
  };
}

function without(all: Bucket, parts: Bucket[]): Bucket {
  const rest = { rest: true, count: all.count, outcomes: { ...all.outcomes } };
  for (const part of parts) {
    rest.count -= part.count;
    for (const [outcome, n] of Object.entries(part.outcomes)) rest.outcomes[outcome as Outcome] -= n;
  }
  return rest;
}
