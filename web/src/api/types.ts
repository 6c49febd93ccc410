import type { components } from "auditapi";

type Schemas = components["schemas"];

export type Address = Schemas["Address"];
export type Alert = Schemas["Alert"];
export type Bucket = Schemas["Bucket"];
export type Delivery = Schemas["Delivery"];
export type Destination = Schemas["Destination"];
export type EntitySummary = Schemas["EntitySummary"];
export type FlowNode = Schemas["FlowNode"];
export type FlowStatus = Schemas["FlowStatus"];
export type FlowSummary = Schemas["FlowSummary"];
export type FlowTypeStats = Schemas["FlowTypeStats"];
export type HealthHistory = Schemas["HealthHistory"];
export type HealthPoint = Schemas["HealthPoint"];
export type Outcome = Schemas["Outcome"];
export type OutcomeCounts = Schemas["OutcomeCounts"];
export type PathStats = Schemas["ChangeStats"]["paths"][number];
export type Recipient = Schemas["Recipient"];
export type ReportSchedule = Schemas["ReportSchedule"];
export type StepStats = Schemas["StepStats"];
export type StoredEvent = Schemas["Event"];
export type Webhook = Schemas["Webhook"];

/** An event, with the text that the server sent for it. */
export type AuditEvent = StoredEvent & { source: string };

/** The envelope of every list. */
export type Page<T> = Omit<Schemas["EventPage"], "items"> & { items: T[] };

/** What each list holds. */
export interface Items {
  events: AuditEvent;
  entities: EntitySummary;
  flows: FlowSummary;
}

/** A list of the API, which is also the path of its screen. */
export type List = keyof Items;
