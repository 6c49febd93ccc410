// The parts of OpenAPI 3.0 that the reference shows.
import { parse } from "yaml";

export interface Reference {
  $ref?: string;
}

export interface Schema extends Reference {
  type?: string;
  format?: string;
  description?: string;
  nullable?: boolean;
  enum?: string[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  maxItems?: number;
  items?: Schema;
  oneOf?: Schema[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: boolean | Schema;
}

export interface Parameter extends Reference {
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema: Schema;
}

/** The body of a request or a response. */
export interface Body extends Reference {
  description?: string;
  content?: Record<string, { schema: Schema }>;
}

export interface Operation {
  operationId: string;
  summary: string;
  description?: string;
  "x-codeSamples": { source: string }[];
  security?: unknown[];
  parameters?: Parameter[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export interface Spec {
  info: { description: string };
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> } & Record<string, Record<string, unknown>>;
}

const patienceMilliseconds = 30_000;

export async function loadSpec(signal: AbortSignal): Promise<Spec> {
  const response = await fetch("openapi.yaml", {
    signal: AbortSignal.any([signal, AbortSignal.timeout(patienceMilliseconds)]),
  });
  if (!response.ok) throw new Error(`openapi.yaml: the server answered ${response.status}`);
  return parse(await response.text());
}

/** Follows a `$ref` into the document's components. */
export function resolve<T extends Reference>(spec: Spec, item: T): T {
  const [, , kind = "", name = ""] = item.$ref?.split("/") ?? [];
  return (spec.components[kind]?.[name] as T | undefined) ?? item;
}

export function operationsOf(spec: Spec) {
  return Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );
}

export type Route = ReturnType<typeof operationsOf>[number];
