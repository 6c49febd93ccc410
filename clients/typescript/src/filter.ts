import { invalid } from "./errors.js";

/** A condition on events, for a scope's `filter`. */
export class Filter {
  readonly text: string;

  /** Takes a filter that is already written, such as one typed into a search box. To put values into one, use `where`. */
  constructor(text: string) {
    if (typeof text !== "string" || !text.trim()) throw invalid("the filter is empty; give it a condition");
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

export type FilterValue = string | number | bigint | boolean | Date | Filter | readonly FilterValue[];

/**
 * Makes a filter in which no value can become an operator, a wildcard or a path of its own. An array is any of its
 * values, a `Filter` is put in parentheses, and inside double quotes a value is part of the string.
 *
 *     where`actor.id = ${user} AND metadata.${key} != ${["a", "b"]} AND activity_type = "${prefix}*"`
 */
export function where(template: TemplateStringsArray, ...values: FilterValue[]): Filter {
  if (!Array.isArray(template?.raw)) throw invalid("where is a tag: write where`…`, with no parentheses");
  let text = template.raw[0] ?? "";
  for (const [i, value] of values.entries()) text += literal(value, placeAfter(text)) + template.raw[i + 1];
  return new Filter(text);
}

/** Where some text of a filter ends: in which quotes, and how deep in parentheses. It stops at one that closes none. */
function placeAfter(text: string) {
  const at = { quote: "", escaped: false, depth: 0 };
  for (const c of text) {
    if (at.escaped) at.escaped = false;
    else if (c === at.quote) at.quote = "";
    else if (at.quote) at.escaped = c === "\\";
    else if (c === '"' || c === "'") at.quote = c;
    else if (c === "(") at.depth++;
    else if (c === ")" && --at.depth < 0) break;
  }
  return at;
}

function literal(value: unknown, { quote, escaped } = placeAfter("")): string {
  if (quote === "'" || escaped) throw invalid("a value cannot stand in single quotes, or after a backslash");
  if (value instanceof Filter && !quote) {
    const end = placeAfter(value.text);
    if (end.quote || end.depth) throw invalid("a filter within it has a quote or a parenthesis without its pair");
    return `(${value.text})`;
  }
  if (Array.isArray(value) && !quote) {
    if (value.length === 0) throw invalid("a list in the filter is empty");
    return `(${Array.from(value, (item) => literal(item)).join(" OR ")})`;
  }
  if (typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value)) return String(value);
  const text = value instanceof Date ? value.toJSON() : value;
  if (typeof text !== "string" || /\p{Surrogate}/u.test(text)) {
    throw invalid("a value in the filter is not text, a number, a boolean or a date");
  }
  const quoted = JSON.stringify(text).replaceAll("*", "\\*");
  return quote ? quoted.slice(1, -1) : quoted;
}
