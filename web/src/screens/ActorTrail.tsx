import { useMemo } from "preact/hooks";
import type { AuditEvent } from "../api/types";
import { Erased } from "../event/Erased";
import { eventColumns } from "../event/EventTable";
import { History } from "../event/History";
import { leaves, spell, textOf, valueAt } from "../event/leaves";
import { EventsOverTime } from "../figures/EventsOverTime";
import { Tiles } from "../figures/Tiles";
import { here } from "../state/route";
import { Text } from "../ui/Text";
import { useFirst } from "../ui/useFirst";
import type { BodyProps } from "./screen";

export function ActorTrail({ own }: BodyProps) {
  const { time, outcome, activity, entity, flow } = eventColumns;
  return (
    <>
      <Tiles />
      <EventsOverTime lines={4} quiet />
      <History
        sort={own.sort}
        columns={[time, outcome, activity, entity, flow]}
        restricted={{
          what: "The actor's name and context",
          fields: ["actor.name", "actor.context"],
          columns: [
            {
              title: "Name",
              cell: (event) =>
                event.actor?.name ? <Text>{event.actor.name}</Text> : <Erased event={event} fields={["actor.name"]} />,
            },
            { title: "Context", cell: (event) => <Context event={event} />, kind: "long" },
          ],
        }}
      />
    </>
  );
}

/** A session id is a link that narrows the trail to that session. */
function Context({ event }: { event: AuditEvent }) {
  const all = useMemo(() => leaves(valueAt(event.source, ["actor", "context"])), [event]);
  const [shown, more] = useFirst(all, 20);
  const pairs = shown.map((leaf) => {
    const text = textOf(leaf);
    const value = <Text>{text || spell(leaf)}</Text>;
    return (
      <span key={`${leaf.node.offset} ${leaf.path}`} class="pair">
        <Text class="muted">{leaf.path}</Text>{" "}
        {leaf.path === "session_id" && text ? <a href={here({ session_id: text })}>{value}</a> : value}{" "}
      </span>
    );
  });
  return (
    <>
      <Erased event={event} fields={["actor.context"]} />
      {pairs}
      {more}
    </>
  );
}
