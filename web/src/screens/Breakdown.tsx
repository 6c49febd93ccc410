import { useState } from "preact/hooks";
import type { Bucket } from "../api/types";
import { OnReveal } from "../event/Reveal";
import { groupKey, type Rank, type Ranking, scores, useGroupColumns, useRanking } from "../figures/groups";
import { FieldPicker } from "../scope/FieldPicker";
import { restrictedFieldOf } from "../scope/fields";
import { filters, groupsExactly } from "../scope/filters";
import { useExportable } from "../state/exportable";
import { go, here } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { Select } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { count, counted } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded, NothingInScope, Unjudged } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { useFirst } from "../ui/useFirst";
import { Bar, FailureRate } from "../ui/values";
import type { BodyProps } from "./screen";

const ranks = { "": "Most failures first", failure_rate: "Highest failure rate first", count: "Most events first" };
const mostTop = 1000;

/** Which value of a field is worst. */
export function Breakdown({ own }: BodyProps) {
  const field = own.group_by?.[0] ?? "activity_type";
  const rank = (["failure_rate", "count"] as const).find((name) => name === own.rank?.[0]) ?? "failures";
  const restricted = restrictedFieldOf(field);
  useExportable({ resource: "events", query: useSnapshot().scope });
  const ranked = <Ranked field={field} rank={rank} />;
  if (!restricted) return ranked;
  return (
    <OnReveal key={field} what={`The values of ${field}`} fields={[restricted]}>
      {ranked}
    </OnReveal>
  );
}

function Ranked({ field, rank }: { field: string; rank: Rank }) {
  const ranking = useRanking(field, rank, mostTop);
  const { ranked, others } = ranking.value ?? {};
  const cut = others?.some((bucket) => bucket.rest);
  const aside = (
    <>
      <p class="muted">
        {ranked &&
          (cut ? `The first ${count(ranked.length)} of all values` : counted(ranked.length, ["value", "values"]))}
      </p>
      <div class="controls">
        <GroupBy />
        <Select name="rank" label="Rank" options={ranks} />
      </div>
    </>
  );
  return (
    <Panel class="breakdown" title={`By ${field}`} aside={aside}>
      {restrictedFieldOf(field) && <Unjudged answer={ranking.value} />}
      <Loaded from={ranking} lines={12}>
        {(value) =>
          value.ranked.length + value.others.length ? (
            <Groups field={field} ranking={value} rank={rank} />
          ) : (
            <NothingInScope what="events" />
          )
        }
      </Loaded>
    </Panel>
  );
}

function Groups({ field, ranking: { ranked, others }, rank }: { field: string; ranking: Ranking; rank: Rank }) {
  const shared = useGroupColumns(field);
  const [shown, more] = useFirst(ranked, 200);
  const full = ranked[0] ? scores[rank](ranked[0]) : 0;
  const parts = (bucket: Bucket) => (rank === "count" ? bucket.outcomes : { failure: scores[rank](bucket) });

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
  return (
    <>
      <Table label="Groups" columns={columns} rows={[...shown, ...others]} rowKey={groupKey} />
      {more}
    </>
  );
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
          <FieldPicker fields={filters.filter(groupsExactly)} scope={scope} anyPath onPick={pick} />
        </Dialog>
      )}
    </>
  );
}
