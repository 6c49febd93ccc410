import type { FlowStatus, FlowTypeStats, StepStats } from "../api/types";
import { loadStepPlaces } from "../figures/stepOrder";
import { FinalSteps } from "../scope/FinalSteps";
import { useExportable } from "../state/exportable";
import { type Changes, change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { useRead } from "../state/useRead";
import { percent } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded, Loading, NothingInScope, PurgedBeyondScope } from "../ui/states";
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
      <FinalSteps named={own.final_step} />
      <PurgedBeyondScope answer={stats.value} />
      <Loaded from={stats} lines={12}>
        {() =>
          types.length === 0 ? (
            <NothingInScope what="flows" />
          ) : (
            shown.map((flows) => <FlowType key={flows.type} flows={flows} alone={types.length === 1} />)
          )
        }
      </Loaded>
      {more}
    </>
  );
}

/** No filter selects the flows that have no type, so their numbers are links only if they are `alone` in the scope. */
function FlowType({ flows, alone }: { flows: FlowTypeStats; alone: boolean }) {
  const { scope, link } = useSnapshot();
  const list = (changes?: Changes) =>
    flows.type || alone ? link("/flows", { type: flows.type || null, ...changes }) : undefined;
  const events = ({ activity_type }: StepStats) =>
    link("/events", { activity_type, ...(flows.type && { flow_type: flows.type }) });
  const places = useLoad(`${flows.type} ${scope}`, (signal) => loadStepPlaces(scope, flows.type, signal));
  const place = (step: StepStats) => places.value?.get(step.activity_type) ?? Number.MAX_SAFE_INTEGER;
  const [steps, more] = useFirst(
    flows.steps.toSorted((a, b) => place(a) - place(b)),
    100,
  );
  const slowest = Math.max(...flows.steps.map((step) => step.duration_us?.p50 ?? 0));

  const columns: Column<StepStats>[] = [
    {
      title: "Step",
      cell: (step) => (
        <a class="open plain activity" href={events(step)} title="Events of this step in scope">
          <Text>{step.activity_type}</Text>
        </a>
      ),
    },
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
      {places.value || places.error ? (
        <Table label="Steps" columns={columns} rows={steps} rowKey={(step) => step.activity_type} />
      ) : (
        <Loading lines={steps.length + 1} />
      )}
      {more}
      {places.error && <p class="note">These steps may be out of order: {places.error.message}.</p>}
    </Panel>
  );
}
