import { useState } from "preact/hooks";
import { instant } from "../scope/calendar";
import { go, here } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { moment } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded, NothingInScope } from "../ui/states";
import { Count, outcomes } from "../ui/values";
import { Chart } from "./Chart";
import { loadSeries, type Series, type Slot, within } from "./series";

/** With `quiet`, an empty scope shows nothing, because a list below says so. */
export function EventsOverTime({ lines, quiet }: { lines: number; quiet?: boolean }) {
  const { scope, zone, link } = useSnapshot();
  const series = useLoad(scope.toString(), (signal) => loadSeries(scope, signal));
  const [hovered, setHovered] = useState<Slot>();
  const empty = series.value?.slots.length === 0 && series.value.future.length === 0;
  if (empty && quiet) return null;

  return (
    <Panel
      title="Events over time"
      aside={series.value && !empty && <Legend series={series.value} hovered={hovered} />}
    >
      <Loaded from={series} lines={lines}>
        {(value) =>
          empty ? (
            <NothingInScope what="events" />
          ) : (
            <Chart
              series={value}
              zone={zone}
              lines={lines}
              onHover={setHovered}
              onOpen={(slot) => go(link("/events", within(scope, slot)))}
              onZoom={(span) => go(here(within(scope, span)))}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}

/** The counts of the slot under the pointer, or else of the whole scope. */
function Legend({ series: { interval, slots, future }, hovered }: { series: Series; hovered?: Slot }) {
  const { scope, zone, link } = useSnapshot();
  const all = [...slots, ...future];
  const sum = (over: Slot[], part: (slot: Slot) => number) => over.reduce((total, slot) => total + part(slot), 0);
  const present = outcomes.filter((outcome) => all.some((slot) => slot.outcomes[outcome]));

  return (
    <>
      <p class="muted desk">
        {hovered ? moment(hovered.start, zone) : `By ${interval}. Drag to zoom, or click a bar.`}
      </p>
      <p class="figures controls">
        {future[0] && (
          <span class="caution">
            <Count n={sum(future, (slot) => slot.count)} href={link("/events", { from: instant(future[0].start) })} />{" "}
            in the future, not drawn
          </span>
        )}
        {present.map((outcome) => (
          <span key={outcome} class={`status is-${outcome}`}>
            <Count
              n={sum(hovered ? [hovered] : all, (slot) => slot.outcomes[outcome])}
              href={link("/events", { outcome, ...(hovered && within(scope, hovered)) })}
            />{" "}
            {outcome}
          </span>
        ))}
      </p>
    </>
  );
}
