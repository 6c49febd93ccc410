// What the tables of groups share: the read, and the columns whose numbers open a group's events.

import type { Bucket, Outcome } from "../api/types";
import { groupsExactly } from "../scope/filters";
import { useSnapshot } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import type { Column } from "../ui/Table";
import { Text } from "../ui/Text";
import { Count } from "../ui/values";
import { loadRanking, type Rank, type Ranking } from "./ranking";

export function useRanking(field: string, rank: Rank) {
  const { scope } = useSnapshot();
  return useLoad<Ranking>(`${field} ${rank} ${scope}`, (signal) => loadRanking(scope, field, rank, signal));
}

/** Says which values a ranking covers, if not all. */
export function RankingExtent({ ranking }: { ranking?: Ranking }) {
  if (!ranking?.extent) return null;
  return (
    <p class={ranking.inexact ? "caution" : "muted"}>
      {ranking.extent}.{ranking.inexact && " Another may fail at a higher rate: narrow the scope."}
    </p>
  );
}

export const groupKey = ({ group, rest }: Bucket) => `${rest} ${group}`;

export function useGroupColumns(field: string) {
  const { link } = useSnapshot();
  // No filter selects the rest, or the events that have no value.
  const events = ({ group }: Bucket, outcome?: Outcome) =>
    group && groupsExactly(field) ? link("/events", { [field]: group, ...(outcome && { outcome }) }) : undefined;

  return {
    name: (title: string): Column<Bucket> => ({
      title,
      cell: (bucket) =>
        bucket.group ? (
          <a class="open plain activity" href={events(bucket)}>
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
