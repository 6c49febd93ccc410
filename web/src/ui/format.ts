import { day, hour, inZone, minute, second } from "../scope/calendar";

export const count = (n: number) => n.toLocaleString("en-US");

/** The singular and the plural of what a list holds. */
export type Noun = readonly [string, string];

export const nouns = {
  events: ["event", "events"],
  entities: ["entity", "entities"],
  flows: ["flow", "flows"],
  stats: ["row", "rows"],
  changes: ["path", "paths"],
} as const;

export const counted = (n: number, [one, many]: Noun) => `${count(n)} ${n === 1 ? one : many}`;

/** Never rounds a part to none or to all. */
export function percent(part: number, whole: number): string {
  if (whole === 0) return "–";
  if (part === 0 || part === whole) return part ? "100%" : "0%";
  const share = (100 * part) / whole;
  return share < 0.1 ? "<0.1%" : share > 99.9 ? ">99.9%" : `${share.toFixed(1)}%`;
}

/** The two largest units, such as `3h 20m`. */
export function duration(milliseconds: number): string {
  if (milliseconds < 0) return `−${duration(-milliseconds)}`;
  const pair = (large: number, largeName: string, small: number, smallName: string) =>
    `${count(Math.floor(milliseconds / large))}${largeName} ${Math.floor((milliseconds % large) / small)}${smallName}`;
  if (milliseconds >= day) return pair(day, "d", hour, "h");
  if (milliseconds >= hour) return pair(hour, "h", minute, "m");
  if (milliseconds >= minute) return pair(minute, "m", second, "s");
  return milliseconds >= second ? `${Math.floor(milliseconds / 100) / 10}s` : `${Math.floor(milliseconds)}ms`;
}

/** The date and the time of day on a clock in the zone. */
export function wallClock(time: number | string, zone: string): [date: string, clock: string] {
  const local = inZone(+new Date(time), zone);
  const pad = (n: number) => String(n).padStart(2, "0");
  return [
    [local.getFullYear(), local.getMonth() + 1, local.getDate()].map(pad).join("-").padStart(10, "0"),
    [local.getHours(), local.getMinutes(), local.getSeconds()].map(pad).join(":"),
  ];
}

/** A date and time with no seconds unless there are some. */
export const moment = (time: number | string, zone: string) => wallClock(time, zone).join(" ").replace(/:00$/, "");
