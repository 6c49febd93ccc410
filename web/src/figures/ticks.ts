// The ticks of a time axis. uPlot would place them by the browser's zone, whichever zone labels them.
import { day, hour, inZone, minute, second, startOfDay } from "../scope/calendar";
import { wallClock } from "../ui/format";
import type { Span } from "./series";

export interface Tick {
  time: number;
  label: string;
}

const month = 30 * day;
const year = 12 * month;
const times = (unit: number, factors: number[]) => factors.map((factor) => factor * unit);
const steps = [
  ...times(second, [1, 5, 15, 30]),
  ...times(minute, [1, 2, 5, 10, 15, 30]),
  ...times(hour, [1, 2, 3, 6, 12]),
  ...times(day, [1, 2, 4, 7, 14]),
  ...times(month, [1, 2, 3, 6]),
  ...times(year, [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]),
];
const monthNames = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** About `most` round times in a span, or fewer, by the clock and calendar of a zone. */
export function ticks(span: Span, most: number, zone: string): Tick[] {
  const step = steps.find((candidate) => (span.end - span.start) / candidate <= most) ?? 5000 * year;
  const inSpan = (step < day ? clockTimes : dates)(span, step, zone).filter(
    (time) => span.start <= time && time <= span.end,
  );
  return inSpan.map((time, index) => ({ time, label: label(time, inSpan[index - 1], step, zone) }));
}

/** The times at which the clock shows a multiple of the step. Zones differ by whole quarters of an hour. */
function clockTimes({ start, end }: Span, step: number, zone: string): number[] {
  const stride = Math.min(step, 15 * minute);
  const found = [];
  for (let time = Math.ceil(start / stride) * stride; time <= end; time += stride) {
    if ((time - inZone(time, zone).getTimezoneOffset() * minute) % step === 0) found.push(time);
  }
  return found;
}

/** The starts of days, months or years, from one at or before the span's start. */
function dates({ start, end }: Span, step: number, zone: string): number[] {
  const first = inZone(start, zone);
  const months = step / month;
  const firstMonth = Math.floor((12 * first.getFullYear() + first.getMonth()) / months) * months;
  const nth = (n: number) =>
    step < month
      ? startOfDay(first.getFullYear(), first.getMonth(), first.getDate() + (n * step) / day, zone)
      : startOfDay(Math.floor((firstMonth + n * months) / 12), (firstMonth + n * months) % 12, 1, zone);
  const found = [];
  for (let n = 0; nth(n) <= end; n++) found.push(nth(n));
  return found;
}

/** A label repeats the day or the year only where that differs from the tick before. */
function label(time: number, before: number | undefined, step: number, zone: string): string {
  const [date, clock] = wallClock(time, zone);
  const earlier = before === undefined ? "" : wallClock(before, zone)[0];
  const local = inZone(time, zone);
  const [yearName, monthName] = [date.slice(0, 4), monthNames[local.getMonth()]];
  const dayName = `${monthName} ${local.getDate()}`;
  if (step >= year) return yearName;
  if (step >= month) return `${monthName} ${yearName}`;
  if (step >= day) return earlier.startsWith(yearName) ? dayName : `${dayName}, ${yearName}`;
  const timeOfDay = step < minute ? clock : clock.slice(0, 5);
  return earlier === date ? timeOfDay : `${dayName} ${timeOfDay}`;
}
