import type { FlowNode, StoredEvent } from "../api/types";
import { Activity } from "../event/EventTable";
import { ActorLink, EventLink, FlowLink } from "../event/links";
import { type Line, layOut } from "../figures/timeline";
import { currentRoute } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useRead } from "../state/useRead";
import { pageSize } from "../state/useWalk";
import { Chips } from "../ui/controls";
import { counted, duration, nouns } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Status, Time } from "../ui/values";
import type { BodyProps } from "./screen";

/** A flow and the flows that it started, on one axis of time. */
export function FlowTimeline({ own }: BodyProps) {
  const tree = useRead("/v1/flows:tree", { ...own, timezone: null });
  const flows = tree.value?.flows;
  const events = flows?.reduce((sum, flow) => sum + flow.event_count, 0) ?? 0;
  const aside = (
    <>
      <p class="muted">{flows && `${counted(flows.length, nouns.flows)}, ${counted(events, nouns.events)}`}</p>
      <div class="controls">
        <StartedBy />
        <Chips name="final_step" />
      </div>
    </>
  );
  return (
    <Panel class="timeline" title="Timeline" aside={aside}>
      <Loaded from={tree} lines={10}>
        {(value) => <Timeline flows={value.flows} />}
      </Loaded>
    </Panel>
  );
}

/** The way up the tree, if one of the flow's earliest events leads there. */
function StartedBy() {
  const id = useSnapshot().scope.get("correlation_id");
  const earliest = useRead("/v1/events", {
    sort: "timestamp",
    limit: pageSize,
    fields: "parent_flow",
    include_total: "false",
  });
  const parent = earliest.value?.items
    .map((event) => event.parent_flow?.correlation_id)
    .find((other) => other && other !== id);
  return parent ? (
    <p class="started-by">
      Started by <FlowLink id={parent} />
    </p>
  ) : null;
}

function Timeline({ flows }: { flows: FlowNode[] }) {
  const lines = layOut(flows);
  const times = lines.flatMap((line) => line.end ?? []);
  const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [0, 0];
  const share = (milliseconds: number) => `${(100 * milliseconds) / Math.max(1, last - first)}%`;
  const selected = currentRoute().query.get("event");

  const columns: Column<Line>[] = [
    {
      title: "Step",
      cell: ({ flow, event }) => (
        <span class="nested" style={{ "--depth": Math.min(2 * flow.depth + (event ? 1 : 0), 12) }}>
          {event ? <Step event={event} /> : <Heading flow={flow} />}
        </span>
      ),
    },
    { title: "Outcome", cell: ({ flow, event }) => <Status of={event ? event.outcome : flow.status} /> },
    {
      title: "Timeline",
      scale: last > first && (
        <span class="span-scale">
          <span>0</span> {duration(last - first)}
        </span>
      ),
      cell: ({ start, end, event }) =>
        start !== undefined &&
        end !== undefined && (
          <span class="span-track" aria-hidden="true">
            <i
              class={event && `is-${event.outcome}`}
              style={{ left: share(start - first), width: share(end - start) }}
            />
          </span>
        ),
      kind: "bar",
    },
    { title: "Took", cell: ({ start = 0, end = 0 }) => end > start && duration(end - start), kind: "number" },
    { title: "Time", cell: ({ event }) => <Time at={event?.timestamp} />, kind: "minor" },
    { title: "Actor", cell: ({ event }) => <ActorLink id={event?.actor?.id} />, kind: "minor" },
  ];
  const rowClass = ({ event }: Line) =>
    event ? `${event.outcome === "failure" ? "failed" : ""} ${event.id === selected ? "selected" : ""}` : "heading";
  const rowKey = ({ flow, event }: Line) => event?.id ?? `flow ${flow.correlation_id}`;
  return <Table label="Timeline" columns={columns} rows={lines} rowKey={rowKey} rowClass={rowClass} />;
}

function Heading({ flow }: { flow: FlowNode }) {
  return (
    <>
      <bdi class="flow-type">{flow.type}</bdi> <FlowLink id={flow.correlation_id} />
      {flow.event_count === 0 && <span class="caution"> has no events</span>}
    </>
  );
}

function Step({ event }: { event: StoredEvent }) {
  return (
    <EventLink id={event.id}>
      <Activity event={event} />
    </EventLink>
  );
}
