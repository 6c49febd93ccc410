import { useRef } from "preact/hooks";
import uPlot from "uplot";
import { minute } from "../scope/calendar";
import { outcomes } from "../ui/values";
import { colourOf, frame, usePlot } from "./plot";
import type { Series, Slot, Span } from "./series";

interface Props {
  series: Series;
  zone: string;
  /** Its height, in rows of a table. */
  lines: number;
  onHover(slot?: Slot): void;
  onOpen(slot: Slot): void;
  onZoom(span: Span): void;
}

const leastDrag = 5;

/** Bars of events, stacked by outcome. */
export function Chart(props: Props) {
  const latest = useRef(props);
  latest.current = props;
  const host = usePlot(props.series, (element) => mount(element, props.series, () => latest.current));
  const label = `Events by ${props.series.interval} and outcome`;
  return <div ref={host} class="chart" role="img" aria-label={label} style={{ "--lines": props.lines }} />;
}

function mount(element: HTMLElement, { slots, start, end }: Series, props: () => Props): uPlot {
  const colour = (name: string) => colourOf(element, name);
  const slotAt = (left = -1) => {
    const time = plot.posToVal(left, "x");
    return left < 0 ? undefined : slots.find((slot) => slot.start <= time && time < slot.end);
  };

  const plot: uPlot = new uPlot(
    {
      ...frame(element, { start, end }, props().zone, Math.max(0, ...slots.map((slot) => slot.count))),
      cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: leastDrag } },
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: {
        draw: [(u) => drawBars(u, slots, colour)],
        setCursor: [(u) => props().onHover(slotAt(u.cursor.left))],
        setSelect: [(u) => u.select.width >= leastDrag && props().onZoom(selection(u))],
      },
    },
    [slots.map((slot) => slot.start), slots.map((slot) => slot.count)],
    element,
  );
  plot.over.onclick = (event) => {
    const slot = slotAt(event.offsetX);
    if (slot && plot.select.width < leastDrag) props().onOpen(slot);
  };
  return plot;
}

/** The dragged span, widened to whole minutes. */
function selection(plot: uPlot): Span {
  const { left, width } = plot.select;
  return {
    start: Math.floor(plot.posToVal(left, "x") / minute) * minute,
    end: Math.ceil(plot.posToVal(left + width, "x") / minute) * minute,
  };
}

/** Failures are painted last, and any outcome gets at least a pixel, so that one failure among millions shows. */
function drawBars(plot: uPlot, slots: Slot[], colour: (name: string) => string) {
  const pixel = (value: number, scale: string) => Math.round(plot.valToPos(value, scale, true));
  const layers = outcomes.map((outcome) => ({ outcome, path: new Path2D() }));
  for (const slot of slots) {
    const left = pixel(slot.start, "x");
    const room = pixel(slot.end, "x") - left;
    const width = room < 4 ? Math.max(1, room) : room - Math.ceil(room / 10);
    let [below, bottom] = [0, pixel(0, "y")];
    for (const { outcome, path } of layers.filter((layer) => slot.outcomes[layer.outcome])) {
      below += slot.outcomes[outcome];
      const top = Math.min(pixel(below, "y"), bottom - 1);
      path.rect(left, top, width, bottom - top);
      bottom = top;
    }
  }
  for (const { outcome, path } of layers.toReversed()) {
    plot.ctx.fillStyle = colour(`${outcome}-fill`);
    plot.ctx.fill(path);
  }
}
