import { EventTable, eventColumns, eventOrder } from "../event/EventTable";
import { EventsOverTime } from "../figures/EventsOverTime";
import { eventFields } from "../state/access";
import { useExportable } from "../state/exportable";
import { change } from "../state/route";
import { atHead, useSnapshot } from "../state/snapshot";
import { useWalk } from "../state/useWalk";
import { SortSelect, Toggle } from "../ui/controls";
import { nouns } from "../ui/format";
import { Listing } from "../ui/Listing";
import type { BodyProps } from "./screen";

export function Events({ own: { sort } }: BodyProps) {
  const { scope, tail } = useSnapshot();
  const stored = useWalk("events", change(tail?.start ?? scope, { ...eventOrder(sort), fields: eventFields() }));
  const walk =
    tail && stored.total !== undefined
      ? { ...stored, items: [...tail.arrivals, ...stored.items], total: tail.arrivals.length + stored.total }
      : stored;
  useExportable({ resource: "events", query: change(scope, eventOrder(sort)) });

  const controls = (
    <>
      {tail?.trouble && (
        <span class="caution" role="alert">
          Not live: {tail.trouble}
        </span>
      )}
      <Toggle name="live" label="Live" also={{ ...atHead, sort: null }} />
      {!tail && <SortSelect />}
    </>
  );
  const newAfter = tail && Number(tail.start.get("as_of"));
  return (
    <>
      {/* A live chart would be counted anew at each arrival. */}
      {!tail && <EventsOverTime lines={4} quiet />}
      <Listing walk={walk} noun={nouns.events} controls={controls}>
        <EventTable events={walk.items} columns={Object.values(eventColumns)} newAfter={newAfter} />
      </Listing>
    </>
  );
}
