import type { FlowNode } from "../api/types";
import { Activity, eventColumns } from "../event/EventTable";
import { History } from "../event/History";
import { EventLink, FlowLink } from "../event/links";
import { Timeline } from "../figures/Timeline";
import { isTooLarge, loadTree, type Tree } from "../figures/tree";
import { Unmatched } from "../scope/FinalSteps";
import { holding } from "../scope/terms";
import { useExportable } from "../state/exportable";
import { change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { useRead } from "../state/useRead";
import { Chips } from "../ui/controls";
import { counted, nouns } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { useFirst } from "../ui/useFirst";
import { Count, Status, Time } from "../ui/values";
import type { BodyProps } from "./screen";

/** A flow and the flows that it started, on one axis of time. */
export function FlowTimeline({ own: { final_step = [], sort } }: BodyProps) {
  const { scope } = useSnapshot();
  const tree = useLoad(change(scope, { final_step }).toString(), (signal) => loadTree(scope, final_step, signal));
  if (isTooLarge(tree.error)) return <TooLarge sort={sort} />;
  return (
    <Loaded from={tree} lines={10}>
      {(value) => <WholeTree {...value} />}
    </Loaded>
  );
}

function WholeTree({ flows, failures: byFlow, outline, starters, parts, purged, unmatched }: Tree) {
  const sum = (part: (flow: FlowNode) => number | undefined) => flows.reduce((n, flow) => n + (part(flow) ?? 0), 0);
  const events = starters.length + sum((flow) => flow.event_count);
  const failures =
    starters.filter((event) => event.outcome === "failure").length + sum((flow) => byFlow.get(flow.correlation_id));
  const [firstStarters, moreStarters] = useFirst(starters, 10);
  useExportable({ resource: "events", query: parts.map((part) => change(part, { sort: "timestamp,seq" })), purged });

  const aside = (
    <>
      <p class="muted">
        {counted(flows.length, nouns.flows)}, {counted(events, nouns.events)}
        {failures > 0 && <span class="failure">, {counted(failures, ["failure", "failures"])}</span>}
      </p>
      <Unmatched steps={unmatched} />
      <div class="controls">
        <Chips name="final_step" />
      </div>
    </>
  );
  return (
    <Panel class="timeline" title="Timeline" aside={aside}>
      {firstStarters.map((event) => (
        <p key={event.id} class="started-by">
          <span>
            Started by <FlowLink id={event.parent_flow?.correlation_id} />
          </span>
          <EventLink id={event.id}>
            <Activity event={event} />
          </EventLink>
          <Status of={event.outcome} />
          <Time at={event.timestamp} />
        </p>
      ))}
      {moreStarters}
      {outline ? <Outline flows={flows} failures={byFlow} /> : <Timeline flows={flows} />}
    </Panel>
  );
}

/** The flows of a tree that has too many events to draw, those with failures first. */
function Outline({ flows, failures }: Pick<Tree, "flows" | "failures">) {
  const failed = (flow: FlowNode) => failures.get(flow.correlation_id) ?? 0;
  const { link } = useSnapshot();
  const [rows, more] = useFirst(
    flows.toSorted((a, b) => failed(b) - failed(a)),
    100,
  );
  const events = ({ correlation_id }: FlowNode, outcome?: string) =>
    link("/events", { correlation_id, filter: holding("parent_flow.correlation_id", correlation_id).only, outcome });
  const columns: Column<FlowNode>[] = [
    { title: "Flow", cell: (flow) => <FlowLink id={flow.correlation_id} /> },
    { title: "Status", cell: (flow) => <Status of={flow.status} /> },
    { title: "Started by", cell: (flow) => <FlowLink id={flow.parent} />, kind: "minor" },
    { title: "Events", cell: (flow) => <Count n={flow.event_count ?? 0} href={events(flow)} />, kind: "number" },
    {
      title: "Failures",
      cell: (flow) => <Count n={failed(flow)} href={events(flow, "failure")} tone="failure" />,
      kind: "number",
    },
  ];
  return (
    <>
      <p class="note">These events are too many for a timeline. Each number opens its list.</p>
      <Table label="Flows" columns={columns} rows={rows} rowKey={(flow) => flow.correlation_id} />
      {more}
    </>
  );
}

/** A tree of more flows than the API gives becomes a list of its first flow, which has no limit. */
function TooLarge({ sort }: { sort?: string[] }) {
  const { link } = useSnapshot();
  const failures = useRead("/v1/events", { outcome: "failure", limit: 0 });
  return (
    <>
      <p class="notice">This flow starts too many others for a timeline. These are its own events, without theirs.</p>
      <Loaded from={failures} lines={1}>
        {({ total_in_scope: n = 0 }) => (
          <p>
            Failures among them: <Count n={n} href={link("/events", { outcome: "failure" })} tone="failure" />
          </p>
        )}
      </Loaded>
      <History sort={sort} columns={Object.values(eventColumns)} />
    </>
  );
}
