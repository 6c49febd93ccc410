import type { FlowStatus, FlowTypeStats, StepStats } from "../api/types";
import { StepMap } from "../figures/StepMap";
import { FinalSteps } from "../scope/FinalSteps";
import { and, holding, lacking } from "../scope/terms";
import { useExportable } from "../state/exportable";
import { type Changes, change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useRead } from "../state/useRead";
import { percent } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded, NothingInScope, PurgedBeyondScope } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { useFirst } from "../ui/useFirst";
import { Bar, Count, FailureRate, microseconds, outcomeOf } from "../ui/values";
import type { BodyProps } from "./screen";

const statuses = Object.keys(outcomeOf) as FlowStatus[];

/** Where each type of flow fails, waits and stalls. */
export function Steps({ own }: BodyProps) {
  const stats = useRead("/v1/stats/flows", own);
  const types = stats.value?.flow_types.toSorted((a, b) => b.count - a.count) ?? [];
  const [shown, more] = useFirst(types, 10);
  useExportable({ resource: "flows", query: change(useSnapshot().scope, own), purged: stats.value?.purged });
  return (
    <>
      <FinalSteps named={own.final_step} unmatched={stats.value?.unmatched_final_steps} />
      <PurgedBeyondScope answer={stats.value} />
      <Loaded from={stats} lines={12}>
        {() =>
          types.length === 0 ? (
            <NothingInScope what="flows" />
          ) : (
            shown.map((flows) => <FlowType key={flows.type} flows={flows} />)
          )
        }
      </Loaded>
      {more}
    </>
  );
}

function FlowType({ flows }: { flows: FlowTypeStats }) {
  const { scope, link } = useSnapshot();
  const list = (changes?: Changes) =>
    link("/flows", { ...(flows.type ? { type: flows.type } : { has_type: "false" }), ...changes });
  const ofType = flows.type
    ? { flow_type: flows.type }
    : and(scope, lacking("parent_flow.correlation_id").not, lacking("parent_flow.type").only);
  const events = ({ activity_type }: StepStats) => link("/events", { activity_type, ...ofType });
  const [steps, more] = useFirst(flows.steps, 100);
  const slowest = Math.max(...flows.steps.map((step) => step.duration_us?.p50 ?? 0));

  const columns: Column<StepStats>[] = [
    {
      title: "Step",
      term: (step) => holding("activity_type", step.activity_type),
      cell: (step) => (
        <a class="open plain activity" href={events(step)} title="Events of this step in scope">
          <Text>{step.activity_type}</Text>
        </a>
      ),
    },
    { title: "Share", cell: (step) => <Bar parts={step.duration_us?.p50 ?? 0} full={slowest} />, kind: "bar" },
    { title: "Median time", cell: (step) => microseconds(step.duration_us?.p50), kind: "number" },
    { title: "Mean", cell: (step) => microseconds(step.duration_us?.mean), kind: "number minor" },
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
      <StepMap steps={flows.steps} />
      <Table label="Steps" columns={columns} rows={steps} rowKey={(step) => step.activity_type} />
      {more}
    </Panel>
  );
}
