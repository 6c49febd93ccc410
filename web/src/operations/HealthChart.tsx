import { useState } from "preact/hooks";
import uPlot from "uplot";
import type { HealthHistory, HealthPoint } from "../api/types";
import { colourOf, compact, frame, usePlot } from "../figures/plot";
import { useSnapshot } from "../state/snapshot";
import { moment } from "../ui/format";

export interface Measure {
  title: string;
  /** The same for every range, whether a point is a minute or an hour. */
  unit: string;
  lines: Record<string, (point: HealthPoint) => number | null | undefined>;
  /** Set if its values may lie between whole numbers. */
  fractional?: boolean;
}

/** Lines over time. The legend has the values under the pointer, or else the latest. */
export function HealthChart({ history, measure }: { history: HealthHistory; measure: Measure }) {
  const { zone } = useSnapshot();
  const [time, setTime] = useState<number>();
  const host = usePlot(history, (element) => mount(element, history, measure, zone, setTime));
  const { points } = history;
  const point =
    time === undefined
      ? points.at(-1)
      : points.find(({ start, end }) => Date.parse(start) <= time && time < Date.parse(end));
  const title = `${measure.title}, ${measure.unit}`;
  return (
    <figure aria-label={measure.title}>
      <figcaption>
        <h3>{title}</h3>
        <p class="figures">
          <span>{point ? moment(point.start, zone) : "Not measured"}</span>
          {Object.entries(measure.lines).map(([name, read], index) => {
            const value = point && read(point);
            return (
              <span key={name} class="status" style={{ "--fill": `var(--${tone(index)})` }}>
                {name} <b>{typeof value === "number" ? compact.format(value) : "–"}</b>
              </span>
            );
          })}
        </p>
      </figcaption>
      <div ref={host} class="chart" role="img" aria-label={title} style={{ "--lines": 4 }} />
    </figure>
  );
}

const tones = ["accent", "success", "pending-fill", "failure-fill", "muted", "text"];
const tone = (index: number) => tones[index % tones.length] ?? "";

/** Each point is level for its whole interval. One that was not measured is a gap, and never a zero. */
function mount(
  element: HTMLElement,
  { from, to, points }: HealthHistory,
  measure: Measure,
  zone: string,
  onHover: (time?: number) => void,
) {
  const corners = points.flatMap((point, index): { time: number; point?: HealthPoint }[] => {
    const end = Date.parse(point.end);
    const gap = points[index + 1]?.start === point.end ? [] : [{ time: end }];
    return [{ time: Date.parse(point.start), point }, { time: end - 1, point }, ...gap];
  });
  const lines = Object.values(measure.lines).map((read) => corners.map(({ point }) => (point && read(point)) ?? null));
  const most = lines.flat().reduce<number>((most, value) => Math.max(most, value ?? 0), 0);
  const span = { start: Date.parse(from), end: Date.parse(to) };
  return new uPlot(
    {
      ...frame(element, span, zone, most, measure.fractional ? 0.0001 : 1),
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      series: [
        {},
        ...lines.map((_, index) => ({
          stroke: () => colourOf(element, tone(index)),
          width: 2,
          cap: "square" as const,
          points: { show: false },
        })),
      ],
      hooks: {
        setCursor: [(u) => onHover((u.cursor.left ?? -1) < 0 ? undefined : u.posToVal(u.cursor.left ?? 0, "x"))],
      },
    },
    [corners.map(({ time }) => time), ...lines],
    element,
  );
}
