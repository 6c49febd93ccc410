import { useMemo } from "preact/hooks";
import { getEvent } from "../api/client";
import type { AuditEvent } from "../api/types";
import { filterAt } from "../scope/filters";
import { change, go, here, href } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useKeys } from "../state/useListener";
import { useLoad } from "../state/useLoad";
import { CloseButton } from "../ui/Dialog";
import { Loaded } from "../ui/states";
import { Status, Time } from "../ui/values";
import { Diff } from "./Diff";
import { Erased } from "./Erased";
import { Activity } from "./EventTable";
import { type Leaf, leaves } from "./leaves";
import { Reveal, useReveal } from "./Reveal";
import { subjectLinks } from "./subjects";

/** One event in full, beside the screen that it was opened from. */
export function EventPanel({ id }: { id: string }) {
  const { scope } = useSnapshot();
  const reveal = useReveal(["restricted"]);
  const query = change(null, { log: scope.get("log"), fields: reveal.fields });
  const event = useLoad(`${id}?${query}`, (signal) => getEvent(id, query, signal));

  function close() {
    document.querySelector<HTMLElement>(".row.selected a.open")?.focus();
    go(here({ event: null }));
  }
  useKeys({ Escape: close });

  return (
    <aside class="event" aria-label="Event">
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
  const links = subjectLinks(useSnapshot().scope);
  const fields = useMemo(
    () => leaves(event.source).filter(({ path }) => !/^(entity\.(before|after)_value|erased)/.test(path)),
    [event],
  );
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
      <dl class="fields">
        {fields.map((leaf) => (
          <Field key={leaf.offset} leaf={leaf} />
        ))}
        {event.erased?.map((path) => (
          <div key={path}>
            <dt>{path}</dt>
            <dd>
              <Erased event={event} fields={[path]} />
            </dd>
          </div>
        ))}
      </dl>
      <details>
        <summary>JSON</summary>
        <pre>{event.source}</pre>
      </details>
    </>
  );
}

/** A value that has a filter is a link to the events in scope that share it. */
function Field({ leaf: { path, text, token } }: { leaf: Leaf }) {
  const { scope } = useSnapshot();
  const filter = filterAt(path);
  return (
    <div>
      <dt>{path}</dt>
      <dd>
        {filter && text ? (
          <a href={href("/events", scope, { [filter]: text })} title="Events in scope with this value">
            {text}
          </a>
        ) : (
          text || token
        )}
      </dd>
    </div>
  );
}
