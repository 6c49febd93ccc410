import type { StoredEvent } from "../api/types";
import { holding } from "../scope/terms";
import { currentRoute } from "../state/route";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { Status, Time } from "../ui/values";
import { ActorLink, EntityLink, EventLink, FlowLink } from "./links";

/** The API breaks ties in time by id unless it is told otherwise, and a history needs them as they were stored. */
export function eventOrder([sort = "-timestamp"]: string[] = []) {
  return { sort: { timestamp: "timestamp,seq", "-timestamp": "-timestamp,-seq" }[sort] ?? sort };
}

const ifAny = (path: string, text?: string) => (text ? holding(path, text) : undefined);

export const eventColumns = {
  time: {
    title: "Time",
    cell: (event) => (
      <EventLink id={event.id}>
        <Time at={event.timestamp} />
      </EventLink>
    ),
  },
  outcome: {
    title: "Outcome",
    cell: (event) => <Status of={event.outcome} />,
    term: (event) => ifAny("outcome", event.outcome),
  },
  activity: {
    title: "Activity",
    cell: (event) => <Activity event={event} />,
    term: (event) => ifAny("activity_type", event.activity_type),
  },
  entity: {
    title: "Entity",
    cell: (event) => <EntityLink entity={event.entity} />,
    term: ({ entity }) => ifAny("entity.id", entity?.id),
  },
  actor: {
    title: "Actor",
    cell: (event) => <ActorLink actor={event.actor} />,
    term: ({ actor }) => ifAny("actor.id", actor?.id),
    kind: "minor",
  },
  flow: {
    title: "Flow",
    cell: (event) => <FlowLink id={event.parent_flow?.correlation_id} />,
    term: (event) => ifAny("parent_flow.correlation_id", event.parent_flow?.correlation_id),
    kind: "minor",
  },
} satisfies Record<string, Column<StoredEvent>>;

export function Activity({ event }: { event: StoredEvent }) {
  return (
    <>
      <Text class="activity">{event.activity_type}</Text> <Text class="error-code">{event.error_code}</Text>
    </>
  );
}

interface Props<E> {
  events: E[];
  columns: Column<E>[];
  /** Events above this `seq` are marked as new. */
  newAfter?: number;
}

export function EventTable<E extends StoredEvent>({ events, columns, newAfter = Infinity }: Props<E>) {
  const selected = currentRoute().query.get("event");
  const rowClass = ({ id, seq }: E) => (id === selected ? "selected" : seq > newAfter ? "new" : "");
  return <Table label="Events" columns={columns} rows={events} rowKey={(event) => event.id} rowClass={rowClass} />;
}
