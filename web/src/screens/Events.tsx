import { EventTable, eventColumns } from "../event/EventTable";
import { EventsOverTime } from "../figures/EventsOverTime";
import { change } from "../state/route";
import { unpinned, useSnapshot } from "../state/snapshot";
import { useTail } from "../state/useTail";
import { useWalk } from "../state/useWalk";
import { SortSelect, Toggle } from "../ui/controls";
import { nouns } from "../ui/format";
import { Listing } from "../ui/Listing";
import type { BodyProps } from "./screen";

export function Events({ own }: BodyProps) {
  const { scope } = useSnapshot();
  const live = own.live?.[0] === "true";
  const stored = useWalk("events", change(scope, { sort: own.sort }));
  const { arrivals, error } = useTail(live);
  const walk =
    stored.total === undefined
      ? stored
      : { ...stored, items: [...arrivals, ...stored.items], total: arrivals.length + stored.total };

  const controls = (
    <>
      {error && (
        <span class="caution" role="alert">
          Not live: {error.message}
        </span>
      )}
      <Toggle name="live" label="Live" also={{ ...unpinned, sort: null }} />
      {!live && <SortSelect />}
    </>
  );
  return (
    <>
      {/* The chart covers the snapshot, so it would fall behind a live list. */}
      {!live && <EventsOverTime lines={4} quiet />}
      <Listing walk={walk} noun={nouns.events} controls={controls}>
        <EventTable events={walk.items} columns={Object.values(eventColumns)} newAfter={Number(scope.get("as_of"))} />
      </Listing>
    </>
  );
}
