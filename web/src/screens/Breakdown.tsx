import { useState } from "preact/hooks";
import type { Bucket } from "../api/types";
import { groupKey, mostGroups, useGroupColumns, useGroups } from "../figures/groups";
import { FieldPicker } from "../scope/FieldPicker";
import { filters, groupsExactly } from "../scope/filters";
import { go, here } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { Select } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { count, counted } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded, NothingInScope } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Bar, FailureRate } from "../ui/values";
import type { BodyProps } from "./screen";

const ranks = { "": "Most failures first", rate: "Highest failure rate first", events: "Most events first" };

function score({ outcomes, count }: Bucket, rank?: string): number {
  return rank === "events" ? count : rank === "rate" ? outcomes.failure / count : outcomes.failure;
}

/** Which value of a field is worst. */
export function Breakdown({ own }: BodyProps) {
  const field = own.group_by?.[0] ?? "activity_type";
  const groups = useGroups(field);
  const aside = (
    <>
      <p class="muted">{groups.value && extent(groups.value.buckets)}</p>
      <div class="controls">
        <GroupBy />
        <Select name="rank" label="Rank" options={ranks} />
      </div>
    </>
  );
  return (
    <Panel class="breakdown" title={`By ${field}`} aside={aside}>
      <Loaded from={groups} lines={12}>
        {({ buckets }) =>
          buckets.length ? (
            <Groups field={field} buckets={buckets} rank={own.rank?.[0]} />
          ) : (
            <NothingInScope what="events" />
          )
        }
      </Loaded>
    </Panel>
  );
}

function extent(buckets: Bucket[]): string {
  if (buckets.some((bucket) => bucket.rest))
    return `Only the ${count(mostGroups)} values with the most events are ranked`;
  return counted(buckets.filter((bucket) => bucket.group).length, ["value", "values"]);
}

function Groups({ field, buckets, rank }: { field: string; buckets: Bucket[]; rank?: string }) {
  const shared = useGroupColumns(field);
  const named = buckets.filter((bucket) => bucket.group).sort((a, b) => score(b, rank) - score(a, rank));
  const full = Math.max(...named.map((bucket) => score(bucket, rank)));
  const parts = (bucket: Bucket) => (rank === "events" ? bucket.outcomes : { failure: score(bucket, rank) });

  const columns: Column<Bucket>[] = [
    shared.name(field),
    { title: "Rank", cell: (bucket) => bucket.group && <Bar parts={parts(bucket)} full={full} />, kind: "bar" },
    shared.outcome("Failed", "failure"),
    {
      title: "Failure rate",
      cell: (bucket) => <FailureRate outcomes={bucket.outcomes} of={bucket.count} />,
      kind: "number",
    },
    { ...shared.outcome("Pending", "pending"), kind: "number minor" },
    { ...shared.outcome("Succeeded", "success"), kind: "number minor" },
    shared.total,
  ];
  const rows = [...named, ...buckets.filter((bucket) => !bucket.group)];
  return <Table label="Groups" columns={columns} rows={rows} rowKey={groupKey} />;
}

function GroupBy() {
  const { scope } = useSnapshot();
  const [open, setOpen] = useState(false);
  const pick = (field: string) => {
    setOpen(false);
    go(here({ group_by: field }));
  };
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        Group by…
      </button>
      {open && (
        <Dialog title="Group by" onClose={() => setOpen(false)}>
          <FieldPicker fields={filters.filter(groupsExactly)} scope={scope} onPick={pick} />
        </Dialog>
      )}
    </>
  );
}
