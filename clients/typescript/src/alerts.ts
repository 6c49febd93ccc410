// The requests that make alerts and report schedules.
import { type Extract, toBody } from "./reports.js";
import type { components } from "./schema.js";
import type { Scope } from "./scope.js";

type Schemas = components["schemas"];

/** Its scope may have a log and filters. It needs either `above` or `below`. */
export type NewAlert = Omit<Schemas["AlertRequest"], "scope" | "log"> & { scope?: Scope };

/** Its scope has no times: each run has those of its period. */
export type NewSchedule = Omit<Schemas["ReportScheduleRequest"], keyof Extract | "fields"> & Extract;

export const alertPath = (id: string) => `/v1/alerts/${encodeURIComponent(id)}`;
export const schedulePath = (id: string) => `/v1/report-schedules/${encodeURIComponent(id)}`;

export function alertBody(alert: NewAlert): object {
  const body = toBody(alert);
  const { log, ...scope } = body.scope;
  return { log: log?.join(), ...body, scope };
}

export const scheduleBody = (schedule: NewSchedule): object => toBody(schedule);
