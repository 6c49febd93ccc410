import { TZDateMini } from "@date-fns/tz/date/mini";

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

const units: Record<string, number> = { s: second, m: minute, h: hour, d: day, w: 7 * day };

/** RFC 3339, with no fraction unless there is one. */
export const instant = (time: number) => new Date(time).toISOString().replace(".000Z", "Z");

/** Turns a value of `from` or `to` that the server has accepted into RFC 3339. */
export function resolveBound(text: string | null, zone: string, now: number): string | null {
  if (text === null) return null;
  if (text === "today" || text === "yesterday") return instant(midnight(now, zone, text === "today" ? 0 : -1));
  const unit = units[text.slice(-1)];
  if (text.startsWith("-") && unit) return instant(now - (now % second) + Number(text.slice(0, -1)) * unit);
  const [, year, month, date] = /^(\d{4})-(\d\d)-(\d\d)$/.exec(text) ?? [];
  return year ? instant(startOfDay(Number(year), Number(month) - 1, Number(date), zone)) : text;
}

/** When a day starts in a zone. Months count from 0, and a date past the month's end runs on into the next. */
export function startOfDay(year: number, month: number, date: number, zone: string): number {
  const start = new TZDateMini(2000, 0, 1, zone);
  start.setFullYear(year, month, date); // The constructor reads the year 1 as 1901.
  return +start;
}

/** The start of the day that is some days after the one that holds `time`. */
function midnight(time: number, zone: string, days: number): number {
  const local = inZone(time, zone);
  return startOfDay(local.getFullYear(), local.getMonth(), local.getDate() + days, zone);
}

/** A date whose local fields are those of a clock in the zone. */
export const inZone = (time: number, zone: string): Date => new TZDateMini(time, zone);
