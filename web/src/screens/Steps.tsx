import type { FlowStatus, FlowTypeStats, StepStats } from "../api/types";
import { FinalSteps } from "../scope/FinalSteps";
import type { Changes } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useRead } from "../state/useRead";
import { percent } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded, NothingInScope, PurgedBeyondScope } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Bar, Count, FailureRate, microseconds, outcomeOf } from "../ui/values";
import type { BodyProps } from "./screen";

const statuses = Object.keys(outcomeOf) as FlowStatus[];

/** Where each type of flow fails, waits and stalls. */
export function Steps({ own }: BodyProps) {
  const stats = useRead("/v1/stats/flows", own);
  return (
    <>
      <FinalSteps named={own.final_step} />
      <PurgedBeyondScope answer={stats.value} />
      <Loaded from={stats} lines={12}>
        {({ flow_types }) =>
          flow_types.length === 0 ? (
            <NothingInScope what="flows" />
          ) : (
            flow_types
              .toSorted((a, b) => b.count - a.count)
              .map((flows) => <FlowType key={flows.type} flows={flows} own={own} />)
          )
        }
      </Loaded>
    </>
  );
}

function FlowType({ flows, own }: { flows: FlowTypeStats } & BodyProps) {
  const { link } = useSnapshot();
  const list = (changes?: Changes) =>
    flows.type ? link("/flows", { ...own, type: flows.type, ...changes }) : undefined;
  const slowest = Math.max(...flows.steps.map((step) => step.duration_us?.p50 ?? 0));

  const columns: Column<StepStats>[] = [
    { title: "Step", cell: (step) => <span class="activity">{step.activity_type}</span> },
    { title: "Share", cell: (step) => <Bar parts={step.duration_us?.p50 ?? 0} full={slowest} />, kind: "bar" },
    { title: "Median time", cell: (step) => microseconds(step.duration_us?.p50), kind: "number" },
    { title: "p90", cell: (step) => microseconds(step.duration_us?.p90), kind: "number minor" },
    { title: "p99", cell: (step) => microseconds(step.duration_us?.p99), kind: "number minor" },
    { title: "Failure rate", cell: (step) => <FailureRate outcomes={step.outcomes} of={step.count} />, kind: "number" },
    {
      title: "Stalled here",
      cell: (step) => (
        <Count
          n={step.stalled}
          href={list({ flow_status: "unfinished", last_step: step.activity_type })}
          tone="pending"
        />
      ),
      kind: "number",
    },
  ];

  const figures = (
    <p class="figures">
      <span>
        <Count n={flows.count} href={list()} /> in all
      </span>
      {statuses.map((status) => (
        <span key={status} class={`status is-${outcomeOf[status]}`}>
          <Count n={flows[status]} href={list({ flow_status: status })} /> {status}
        </span>
      ))}
      <span>
        {percent(flows.completed, flows.count)} complete, median {microseconds(flows.duration_us?.p50)}, p99{" "}
        {microseconds(flows.duration_us?.p99)}
      </span>
    </p>
  );
  return (
    <Panel class="steps" title={flows.type || "No type"} aside={figures}>
      <Table label="Steps" columns={columns} rows={flows.steps} rowKey={(step) => step.activity_type} />
    </Panel>
  );
}
