import type { AuditEvent } from "../api/types";
import { Erased } from "../event/Erased";
import { eventColumns } from "../event/EventTable";
import { History } from "../event/History";
import { leaves } from "../event/leaves";
import { EventsOverTime } from "../figures/EventsOverTime";
import { Tiles } from "../figures/Tiles";
import { here } from "../state/route";
import type { BodyProps } from "./screen";

export function ActorTrail({ own }: BodyProps) {
  const { time, outcome, activity, entity, flow } = eventColumns;
  return (
    <>
      <Tiles />
      <EventsOverTime lines={4} quiet />
      <History
        own={own}
        columns={[time, outcome, activity, entity, flow]}
        restricted={{
          what: "The actor's name and context",
          fields: ["actor.name", "actor.context"],
          columns: [
            { title: "Name", cell: (event) => event.actor?.name ?? <Erased event={event} fields={["actor.name"]} /> },
            { title: "Context", cell: (event) => <Context event={event} />, kind: "long" },
          ],
        }}
      />
    </>
  );
}

/** A session id is a link that narrows the trail to that session. */
function Context({ event }: { event: AuditEvent }) {
  if (event.erased?.includes("actor.context")) return <Erased event={event} fields={["actor.context"]} />;
  return leaves(event.source, ["actor", "context"]).map(({ offset, path, text, token }) => (
    <span key={offset} class="pair">
      <span class="muted">{path}</span>{" "}
      {path === "session_id" && text ? (
        <a href={here({ session_id: text })}>{text}</a>
      ) : (
        <bdi>{text || token}</bdi>
      )}{" "}
    </span>
  ));
}
