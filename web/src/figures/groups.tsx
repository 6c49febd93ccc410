// What the tables of groups share: the read, and the columns whose numbers open a group's events.
import type { Bucket, Outcome } from "../api/types";
import { groupsExactly } from "../scope/filters";
import { useSnapshot } from "../state/snapshot";
import { useRead } from "../state/useRead";
import type { Column } from "../ui/Table";
import { Count } from "../ui/values";

/** The most that the API gives. */
export const mostGroups = 1000;

export const useGroups = (field: string) => useRead("/v1/stats/events", { group_by: field, top: mostGroups });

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
            {bucket.group}
          </a>
        ) : (
          <span class="muted">{bucket.rest ? "All other values" : "No value"}</span>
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
