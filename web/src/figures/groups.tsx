// What the tables of groups share: the read, and the columns whose numbers open a group's events.

import type { Bucket, Outcome } from "../api/types";
import { isFreeJSON } from "../scope/fields";
import { groupsExactly, pathBehind } from "../scope/filters";
import { and, holding, type Term } from "../scope/terms";
import { useSnapshot } from "../state/snapshot";
import { useRead } from "../state/useRead";
import type { Column } from "../ui/Table";
import { Text } from "../ui/Text";
import { Count } from "../ui/values";

export const scores = {
  failures: (bucket: Bucket) => bucket.outcomes.failure,
  failure_rate: (bucket: Bucket) => bucket.outcomes.failure / bucket.count,
  count: (bucket: Bucket) => bucket.count,
};

export type Rank = keyof typeof scores;

export interface Ranking {
  /** The worst values, worst first. */
  ranked: Bucket[];
  /** The events that have no value, or one that is not listed. */
  others: Bucket[];
  unjudged?: number;
}

/** The `top` values of a field, which the server chooses among all. */
export function useRanking(field: string, rank: Rank, top: number) {
  const stats = useRead("/v1/stats/events", { group_by: field, rank, top });
  const buckets = stats.value?.buckets;
  const value: Ranking | undefined = buckets && {
    ranked: buckets.filter(({ group }) => group).sort((a, b) => scores[rank](b) - scores[rank](a) || b.count - a.count),
    others: buckets.filter(({ group }) => !group),
    unjudged: stats.value?.unjudged,
  };
  return { ...stats, value };
}

export const groupKey = ({ group, rest }: Bucket) => `${rest} ${group}`;

export function useGroupColumns(field: string) {
  const { scope, link } = useSnapshot();
  const path = pathBehind(field);
  function term({ group, rest }: Bucket): Term | undefined {
    if (rest || !groupsExactly(field)) return undefined;
    return holding(path, group);
  }
  // In free JSON a filter also looks into arrays, so it may list other events than a group has.
  function events(bucket: Bucket, outcome?: Outcome) {
    const only = !isFreeJSON(path) && term(bucket)?.only;
    return only ? link("/events", { ...and(scope, only), ...(outcome && { outcome }) }) : undefined;
  }

  return {
    name: (title: string): Column<Bucket> => ({
      title,
      term,
      cell: (bucket) =>
        bucket.group ? (
          <a class="open plain activity" href={link("/events", and(scope, term(bucket)?.only ?? ""))}>
            <Text>{bucket.group}</Text>
          </a>
        ) : (
          <span class="muted">{bucket.rest ? "All other events" : "No value"}</span>
        ),
    }),
    outcome: (title: string, outcome: Outcome): Column<Bucket> => ({
      title,
      cell: (bucket) => <Count n={bucket.outcomes[outcome]} href={events(bucket, outcome)} tone={outcome} />,
      kind: "number",
    }),
    total: {
      title: "Events",
      cell: (bucket) => <Count n={bucket.count} href={events(bucket)} />,
      kind: "number",
    } as Column<Bucket>,
  };
}
