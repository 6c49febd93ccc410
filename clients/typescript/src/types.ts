// The names that users need, for the types that are generated from the OpenAPI file.
import type { components } from "./schema.js";

/** The members whose integers can pass 2^53. One that does is a bigint, as it is anywhere in free JSON. */
type Wide = "activity_sequence" | "duration_us" | "p50" | "p90" | "p99" | "max";
type Widened<T> = T extends number ? number | bigint : Exact<T>;
type Measures = Record<string, number | bigint | null>;
type Member<Name, T> = Name extends Wide ? Widened<T> : Name extends "measures" ? Measures : Exact<T>;
type Exact<T> = unknown extends T ? T : { [K in keyof T]: Member<K, T[K]> };
type Schemas = Exact<components["schemas"]>;

export type Address = Schemas["Address"];
export type Alert = Schemas["Alert"];
export type Appended = Schemas["Appended"];
export type Bucket = Schemas["Bucket"];
export type ChangeStats = Schemas["ChangeStats"];
export type Delivery = Schemas["Delivery"];
export type Destination = Schemas["Destination"];
export type Drift = Schemas["Drift"];
export type EntityBatch = Schemas["EntityBatch"];
export type EntityKey = Schemas["EntityKey"];
export type EntitySummary = Schemas["EntitySummary"];
export type Event = Schemas["Event"];
export type EventBatch = Schemas["EventBatch"];
export type EventStats = Schemas["EventStats"];
export type FlowStats = Schemas["FlowStats"];
export type FlowSummary = Schemas["FlowSummary"];
export type FlowTree = Schemas["FlowTree"];
export type HealthHistory = Schemas["HealthHistory"];
export type ItemError = Schemas["ItemError"];
export type Manifest = Schemas["Manifest"];
export type Outcome = Schemas["Outcome"];
export type ReportRun = Schemas["ReportRun"];
export type ReportSchedule = Schemas["ReportSchedule"];
export type SortKey = Schemas["SortKey"];
export type Webhook = Schemas["Webhook"];

/** An event as its producer sends it. */
export type NewEvent = Omit<Schemas["NewEvent"], "timestamp"> & { timestamp: string | Date };

/** Part of a list, for a screen. It claims no completeness. */
export type Page<T> = Omit<Schemas["EventPage"], "items"> & { items: T[] };
