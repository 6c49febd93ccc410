import { useMemo, useState } from "preact/hooks";
import type { FlowNode } from "../api/types";
import { Activity } from "../event/EventTable";
import { ActorLink, EventLink, FlowLink } from "../event/links";
import { currentRoute } from "../state/route";
import { counted, duration } from "../ui/format";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { Status, Time } from "../ui/values";
import { fold, type Gap, type Line, layOut } from "./lines";

export function Timeline({ flows }: { flows: FlowNode[] }) {
  const lines = useMemo(() => layOut(flows), [flows]);
  const [opened, setOpened] = useState<number[]>([]);
  const selected = currentRoute().query.get("event");

  const opener = ({ from, hidden }: Gap) => (
    <button type="button" class="link" onClick={() => setOpened([...opened, from])}>
      {counted(hidden, ["row", "rows"])} with no failure: show more
    </button>
  );
  const columns = lineColumns(lines).map(
    (column, index): Column<Line | Gap> => ({
      ...column,
      cell: (row) => ("hidden" in row ? index === 0 && opener(row) : column.cell(row)),
    }),
  );
  function rowClass(row: Line | Gap) {
    if ("hidden" in row) return "gap";
    if (!row.event) return "heading";
    return `${row.event.outcome === "failure" ? "failed" : ""} ${row.event.id === selected ? "selected" : ""}`;
  }
  const rowKey = (row: Line | Gap) =>
    "hidden" in row ? `gap ${row.from}` : (row.event?.id ?? `flow ${row.flow.correlation_id}`);
  return (
    <Table
      label="Timeline"
      columns={columns}
      rows={fold(lines, opened, selected)}
      rowKey={rowKey}
      rowClass={rowClass}
    />
  );
}

function lineColumns(lines: Line[]): Column<Line>[] {
  const times = lines.flatMap((line) => line.end ?? []);
  const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [0, 0];
  const share = (milliseconds: number) => `${(100 * milliseconds) / Math.max(1, last - first)}%`;
  return [
    { title: "Step", cell: (line) => <Step {...line} /> },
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
    { title: "Actor", cell: ({ event }) => <ActorLink actor={event?.actor} />, kind: "minor" },
  ];
}

function Step({ flow, event }: Line) {
  return (
    <span class="nested" style={{ "--depth": Math.min(2 * flow.depth + (event ? 1 : 0), 12) }}>
      {event ? (
        <EventLink id={event.id}>
          <Activity event={event} />
        </EventLink>
      ) : (
        <>
          <Text class="flow-type">{flow.type}</Text> <FlowLink id={flow.correlation_id} />
          {flow.event_count === 0 && <span class="caution"> has no events</span>}
        </>
      )}
    </span>
  );
}
