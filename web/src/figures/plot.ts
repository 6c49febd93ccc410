// What the charts over time share.
import { useEffect, useRef } from "preact/hooks";
import type uPlot from "uplot";
import type { Span } from "./series";
import { ticks } from "./ticks";

const labelWidth = 90;

/** Rounds to three digits, so a small rate never reads as 0. */
export const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** A ref for the element that a plot fills. The plot is made anew when `data` changes, and follows size and theme. */
export function usePlot(data: unknown, mount: (element: HTMLElement) => uPlot) {
  const host = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `data` stands for all that the plot shows
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const plot = mount(element);
    const size = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: element.clientHeight }));
    const preference = matchMedia("(prefers-color-scheme: dark)");
    const recolour = () => plot.redraw(false, true);
    size.observe(element);
    preference.onchange = recolour;
    addEventListener("theme", recolour);
    return () => {
      preference.onchange = null;
      removeEventListener("theme", recolour);
      size.disconnect();
      plot.destroy();
    };
  }, [data]);
  return host;
}

/** A colour of the theme as a canvas takes it. Only a real property resolves `light-dark()`, so it borrows one. */
export function colourOf(element: HTMLElement, name: string): string {
  element.style.outlineColor = `var(--${name})`;
  return getComputedStyle(element).outlineColor;
}

/** The size, scales and axes of a plot of amounts from 0 to `most`, whose labels are at least `least` apart. */
export function frame(element: HTMLElement, span: Span, zone: string, most: number, least = 1) {
  const font = `11px ${getComputedStyle(element).fontFamily}`;
  const axis = { stroke: () => colourOf(element, "muted"), font, ticks: { show: false }, gap: 6 };
  const timeTicks = () => ticks(span, Math.max(4, element.clientWidth / labelWidth - 1), zone);
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [12, 36, 0, 0],
    ms: 1,
    legend: { show: false },
    scales: { x: { range: [span.start, span.end] }, y: { range: [0, most || 1] } },
    axes: [
      {
        ...axis,
        size: 26,
        grid: { show: false },
        space: 1,
        splits: () => timeTicks().map((tick) => tick.time),
        values: () => timeTicks().map((tick) => tick.label),
      },
      {
        ...axis,
        size: 52,
        incrs: Array.from({ length: 15 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power * least)).flat(),
        grid: { stroke: () => colourOf(element, "line"), width: 1 },
        values: (_, amounts) => amounts.map((n) => compact.format(n)),
      },
    ],
  } satisfies Omit<uPlot.Options, "series">;
}
