import { invalid } from "./errors.js";
import { Filter } from "./filter.js";
import { isObject } from "./json.js";
import type { operations } from "./schema.js";

const paging = ["limit", "cursor", "include_total"] as const;

type Query<Id extends keyof operations> = Omit<
  NonNullable<operations[Id]["parameters"]["query"]>,
  (typeof paging)[number]
>;
type OneOrMore<T> = T | readonly T[];
type Convenient = { fields: OneOrMore<string>; filter: string | Filter; metadata: Record<string, OneOrMore<string>> };
type Value<Name, T> = Name extends "from" | "to" | "idle_since"
  ? string | Date
  : Name extends keyof Convenient
    ? Convenient[Name]
    : T extends (infer Item)[]
      ? OneOrMore<Item>
      : T;

/**
 * The parameters of an operation of the OpenAPI file, but for those of paging. A filter matches any of its values.
 * One that is `[]`, `""`, `null` or `undefined` is an error: it never widens to everything.
 */
export type Scope<Id extends keyof operations = "listEvents"> =
  { [Name in keyof Query<Id>]: Value<Name, NonNullable<Query<Id>[Name]>> } | URLSearchParams;

/** Returns a scope as a query. It refuses what a query would lose, and leaves the rest for the server to judge. */
export function toQuery(scope: object): URLSearchParams {
  const query = new URLSearchParams();
  for (const [name, value] of scope instanceof URLSearchParams ? scope : membersOf("the scope", scope)) {
    if (paging.some((other) => other === name)) throw invalid(`${name} is no part of a scope; use page()`);
    if (name === "metadata") {
      const labels = membersOf(name, value);
      if (labels.length === 0) throw empty(name);
      for (const [key, values] of labels) add(query, `metadata.${key}`, values);
    } else if (name === "filter" && value instanceof Filter) {
      add(query, name, value.text);
    } else {
      add(query, name, name === "fields" && Array.isArray(value) ? joinFields(value) : value);
    }
  }
  query.sort();
  return query;
}

/** Refuses such things as a Map, a Promise or a class with getters, which would pass for an object with no members. */
function membersOf(name: string, value: unknown): [string, unknown][] {
  if (!isObject(value) || !isPlain(value)) throw invalid(`${name} must be a plain object`);
  return Object.entries(value);
}

/** Another realm, such as a frame or a test's sandbox, has an Object.prototype of its own, so this names none. */
function isPlain(value: object): boolean {
  const parent = Object.getPrototypeOf(value);
  return !parent || (!Object.getPrototypeOf(parent) && Object.keys(parent).length === 0);
}

const empty = (name: string) => invalid(`${name} is empty; give it a value, or leave it out`);

function add(query: URLSearchParams, name: string, given: unknown) {
  const values = Array.isArray(given) ? given : [given];
  if (values.length === 0) throw empty(name);
  for (const value of values) {
    if ((value ?? "") === "") throw empty(name);
    // A query would turn it into U+FFFD, and so ask for another value.
    if (typeof value === "string" && /\p{Surrogate}/u.test(value)) throw invalid(`${name} has half a surrogate pair`);
    if (value instanceof Date && !Number.isNaN(value.getTime())) {
      query.append(name, value.toISOString().replace("Z", "000Z")); // as the server writes times
    } else if (["string", "number", "bigint", "boolean"].includes(typeof value)) {
      query.append(name, String(value));
    } else {
      throw invalid(`${name} must be a value or an array of values`);
    }
  }
}

function joinFields(fields: string[]): string {
  if (fields.some((path) => !path || path.includes(","))) {
    throw invalid("a field is empty or has a comma; give each path on its own");
  }
  return fields.join();
}

/** Returns a copy of a query in which each of `changes` is set or, if it has no value, removed. */
export function changed(query: URLSearchParams, changes: Record<string, unknown>): URLSearchParams {
  const copy = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    if ((value ?? "") === "") copy.delete(name);
    else copy.set(name, String(value));
  }
  return copy;
}
