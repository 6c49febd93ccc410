// The page prints times as a clock in its zone shows them, so it reads them that way too. The API takes no such form.
import { moment } from "../ui/format";
import { day, instant, inZone, minute } from "./calendar";

const onTheClock = /^(\d{4}-\d\d-\d\d)[ T]+(\d\d?:\d\d)(:\d\d)?(\.\d+)?\s*(Z|[+-]\d\d:\d\d)?$/i;

/** Turns what the user typed into a value of `from` or `to`. It throws if the zone has that time never or twice. */
export function readBound(text: string, zone: string): string | null {
  const [, date, clock, seconds = ":00", fraction = "", offset] = onTheClock.exec(text) ?? [];
  if (!date || !clock) return text || null;
  const written = `${date}T${clock.padStart(5, "0")}${seconds}`;
  if (offset) return written + fraction + offset.toUpperCase();

  const asUTC = Date.parse(`${written}Z`);
  if (Number.isNaN(asUTC) || instant(asUTC) !== `${written}Z`) throw new Error(`${text} is not a date and time.`);
  const behind = (time: number) => inZone(time, zone).getTimezoneOffset() * minute;
  const [time, again] = [...new Set([behind(asUTC - day), behind(asUTC + day)])]
    .filter((by) => behind(asUTC + by) === by)
    .map((by) => asUTC + by);
  if (time === undefined) throw new Error(`The clocks of ${zone} skip ${text}.`);
  if (again !== undefined) {
    throw new Error(`The clocks of ${zone} show ${text} twice. Write ${instant(time)} or ${instant(again)}.`);
  }
  return instant(time).replace("Z", `${fraction}Z`);
}

/** The reverse, wherever reading it back gives the same value. */
export function writeBound(bound: string | null, zone: string): string {
  try {
    return bound && readBound(moment(bound, zone), zone) === bound ? moment(bound, zone) : (bound ?? "");
  } catch {
    return bound ?? "";
  }
}
