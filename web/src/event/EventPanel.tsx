import { getEvent } from "../api/client";
import type { AuditEvent } from "../api/types";
import { seesSystemLog } from "../state/access";
import { change, go, here } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useKeys } from "../state/useListener";
import { useLoad } from "../state/useLoad";
import { CloseButton } from "../ui/Dialog";
import { Fold } from "../ui/Fold";
import { focus } from "../ui/forms";
import { Loaded } from "../ui/states";
import { Text } from "../ui/Text";
import { Status, Time } from "../ui/values";
import { Diff } from "./Diff";
import { Erased } from "./Erased";
import { Activity } from "./EventTable";
import { Field, Fields } from "./Fields";
import { Readers } from "./Readers";
import { Reveal, useReveal } from "./Reveal";
import { subjectLinks } from "./subjects";

/** One event in full, beside the screen that it was opened from. It takes the focus, so that Tab goes on inside it. */
export function EventPanel({ id }: { id: string }) {
  const { scope } = useSnapshot();
  const reveal = useReveal(["restricted"]);
  const query = change(null, { log: scope.get("log"), fields: reveal.fields });
  const event = useLoad(`${id}?${query}`, (signal) => getEvent(id, query, signal));
  reveal.hideOn(event.error);

  function close() {
    document.querySelector<HTMLElement>(".row.selected a.open")?.focus();
    go(here({ event: null }));
  }
  useKeys({ Escape: close });

  return (
    <aside ref={focus} class="event" aria-label="Event" tabIndex={-1}>
      <header>
        <h2>{event.value ? <Activity event={event.value} /> : "Event"}</h2>
        <CloseButton onClick={close} />
      </header>
      <Reveal reveal={reveal} what="Values, names and the raw record" />
      <Loaded from={event} lines={12}>
        {(value) => <Details event={value} />}
      </Loaded>
    </aside>
  );
}

function Details({ event }: { event: AuditEvent }) {
  const { scope } = useSnapshot();
  const links = subjectLinks(scope);
  const related = {
    "Entity history": event.entity?.id && links.entity(event.entity),
    Flow: event.parent_flow?.correlation_id && links.flow(event.parent_flow.correlation_id),
    "Started flow": event.target_flow?.correlation_id && links.flow(event.target_flow.correlation_id),
    "Actor's trail": event.actor?.id && links.actor(event.actor.id),
  };

  return (
    <>
      <div class="summary">
        <Status of={event.outcome} />
        <Time at={event.timestamp} />
      </div>
      <nav aria-label="Related">
        {Object.entries(related).map(
          ([label, address]) =>
            address && (
              <a key={label} class="button" href={address}>
                {label}
              </a>
            ),
        )}
      </nav>
      <Diff source={event.source} />
      <div>
        <Fields source={event.source} />
        {event.erased?.map((path) => (
          <Field key={path} path={path}>
            <Erased event={event} fields={[path]} />
          </Field>
        ))}
      </div>
      {seesSystemLog() && scope.get("log") !== "system" && (
        <Fold summary="Who has read its restricted values">
          <Readers id={event.id} />
        </Fold>
      )}
      <Fold summary="JSON">
        <pre>
          <Text lines>{event.source}</Text>
        </pre>
      </Fold>
    </>
  );
}
