import { get } from "../api/client";
import type { FlowSummary } from "../api/types";
import { FlowLink } from "../event/links";
import { resolveBound } from "../scope/calendar";
import { FinalSteps } from "../scope/FinalSteps";
import { holding } from "../scope/terms";
import { useExportable } from "../state/exportable";
import { change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { useWalk } from "../state/useWalk";
import { Chips, Select, SortSelect } from "../ui/controls";
import { count, counted, nouns } from "../ui/format";
import { Listing } from "../ui/Listing";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { microseconds, Status, Time } from "../ui/values";
import type { BodyProps } from "./screen";

const statuses = { "": "Any status", failed: "Failed", unfinished: "Unfinished", completed: "Completed" };
const idleness = {
  "": "Idle or not",
  "-15m": "Idle for 15 minutes",
  "-1h": "Idle for an hour",
  "-24h": "Idle for a day",
  "-7d": "Idle for a week",
};

const byFigure = {
  "-duration_us": "Longest first",
  "-failure_count": "Most failures first",
  "-event_count": "Most events first",
};

const columns: Column<FlowSummary>[] = [
  {
    title: "Flow",
    cell: (flow) => <FlowLink id={flow.correlation_id} opens />,
    term: (flow) => holding("parent_flow.correlation_id", flow.correlation_id),
  },
  {
    title: "Status",
    cell: (flow) => (
      <>
        <Status of={flow.status} />
        {!!flow.failed_children && (
          <span class="error-code">{counted(flow.failed_children, ["failed child", "failed children"])}</span>
        )}
      </>
    ),
  },
  {
    title: "Type",
    cell: (flow) => <Text>{flow.type}</Text>,
    term: (flow) => holding("parent_flow.type", flow.type),
    kind: "minor",
  },
  { title: "Last step", cell: (flow) => <Text class="activity">{flow.last_step}</Text> },
  {
    title: "Failed steps",
    cell: (flow) => <Text class="failure">{flow.failed_steps?.join(", ")}</Text>,
    kind: "minor",
  },
  { title: "Started", cell: (flow) => <Time at={flow.start} /> },
  { title: "Duration", cell: (flow) => microseconds(flow.duration_us), kind: "number" },
  { title: "Events", cell: (flow) => count(flow.event_count ?? 0), kind: "number minor" },
];

export function Flows({ own }: BodyProps) {
  const { scope, zone, now } = useSnapshot();
  const query = change(scope, {
    ...own,
    idle_since: own.idle_since?.map((text) => resolveBound(text, zone, now) ?? text),
  });
  const walk = useWalk("flows", query);
  useExportable({ resource: "flows", query, purged: walk.purged });
  const unmatched = useLoad(query.toString(), async (signal) =>
    query.has("final_step")
      ? (await get("/v1/flows", change(query, { limit: 0, sort: null }), signal)).unmatched_final_steps
      : [],
  );
  const controls = (
    <>
      <Chips name="type" />
      <Chips name="has_type" />
      <Chips name="last_step" />
      <Select name="flow_status" label="Status" options={statuses} />
      <Select name="idle_since" label="Idle since" options={idleness} />
      <SortSelect more={byFigure} />
    </>
  );
  return (
    <>
      <FinalSteps named={own.final_step} unmatched={unmatched.value} />
      <Listing walk={walk} noun={nouns.flows} controls={controls}>
        <Table label="Flows" columns={columns} rows={walk.items} rowKey={(flow) => flow.correlation_id} />
      </Listing>
    </>
  );
}
