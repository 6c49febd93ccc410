// The overview's short tables. Each leads to the screen that has all of its rows.

import { currentRoute, href } from "../state/route";
import type { Load } from "../state/useLoad";
import { useRead } from "../state/useRead";
import { percent } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Empty, Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { Bar, microseconds } from "../ui/values";
import { groupKey, useGroupColumns, useRanking } from "./groups";

const shown = 8;
/** One more tells that there are more, and one may be the events that have no value. */
const top = shown + 2;

export function FailuresByStep() {
  const shared = useGroupColumns("activity_type");
  const ranking = useRanking("activity_type", "failure_rate", top);
  return (
    <ShortTable
      title="Failure rate by step"
      empty="No step has failed in this scope"
      all={screen("/breakdown", { rank: "failure_rate" })}
      from={ranking}
      rows={ranking.value?.ranked.filter((bucket) => bucket.outcomes.failure)}
      rowKey={groupKey}
      columns={[
        shared.name("Highest first"),
        { title: "Outcomes", cell: (bucket) => <Bar parts={bucket.outcomes} full={bucket.count} />, kind: "bar" },
        { title: "Rate", cell: (bucket) => percent(bucket.outcomes.failure, bucket.count), kind: "number" },
        shared.outcome("Failed", "failure"),
      ]}
    />
  );
}

export function TopErrors() {
  const shared = useGroupColumns("error_code");
  const ranking = useRanking("error_code", "failures", top);
  const errors = ranking.value?.ranked.filter((bucket) => bucket.outcomes.failure);
  const full = errors?.[0]?.outcomes.failure ?? 0;
  return (
    <ShortTable
      title="Top errors"
      empty="No failure in this scope has an error code"
      all={screen("/breakdown", { group_by: "error_code" })}
      from={ranking}
      rows={errors}
      rowKey={groupKey}
      columns={[
        shared.name("Error"),
        { title: "Share", cell: ({ outcomes: { failure } }) => <Bar parts={{ failure }} full={full} />, kind: "bar" },
        shared.outcome("Failed", "failure"),
      ]}
    />
  );
}

export function SlowestSteps() {
  const stats = useRead("/v1/stats/flows");
  const steps = stats.value?.flow_types
    .flatMap(({ type, steps }) =>
      steps.flatMap(({ activity_type, duration_us }) => (duration_us ? [{ type, activity_type, ...duration_us }] : [])),
    )
    .sort((a, b) => b.p50 - a.p50);
  const full = steps?.[0]?.p50 ?? 0;
  return (
    <ShortTable
      title={stats.value?.purged ? "Slowest steps, of what is retained" : "Slowest steps"}
      empty="No flow in this scope has a second step"
      all={screen("/steps")}
      from={stats}
      rows={steps}
      rowKey={(step) => JSON.stringify([step.type, step.activity_type])}
      columns={[
        {
          title: "Time since the step before",
          cell: (step) => (
            <a class="open plain activity" href={screen("/steps")} title={`In ${step.type} flows`}>
              <Text>{step.activity_type}</Text>
            </a>
          ),
        },
        { title: "Median time", cell: (step) => <Bar parts={step.p50} full={full} />, kind: "bar" },
        { title: "Median", cell: (step) => microseconds(step.p50), kind: "number" },
        { title: "p99", cell: (step) => microseconds(step.p99), kind: "number" },
      ]}
    />
  );
}

const screen = (path: string, own = {}) => href(path, currentRoute().query, { ...own, event: null });

interface Props<T> {
  title: string;
  empty: string;
  all: string;
  from: Load<unknown>;
  rows?: T[];
  rowKey(row: T): string;
  columns: Column<T>[];
}

function ShortTable<T>({ title, empty, all, from, rows = [], rowKey, columns }: Props<T>) {
  const aside = rows.length > 0 && (
    <a class="controls" href={all}>
      {rows.length > shown ? `First ${shown} · see all` : "Details"}
    </a>
  );
  return (
    <Panel title={title} aside={aside}>
      <Loaded from={from} lines={shown + 1}>
        {() =>
          rows.length ? (
            <Table label={title} columns={columns} rows={rows.slice(0, shown)} rowKey={rowKey} />
          ) : (
            <Empty title={empty} />
          )
        }
      </Loaded>
    </Panel>
  );
}
