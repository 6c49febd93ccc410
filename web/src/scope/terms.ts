// Writes and takes apart the text of `filter`. Only the server judges it.
import { where } from "auditapi";
import { change } from "../state/route";

export interface Token {
  text: string;
  start: number;
  end: number;
  kind: "word" | "operator" | "bracket";
}

// A word runs on through quoted parts, as in `metadata."k8s.pod"`. A quote may still be open.
const token =
  /(?<operator>!=|<=|>=|[=<>:!])|(?<bracket>[()])|(?:"(?:[^"\\]|\\.?)*"?|'(?:[^'\\]|\\.?)*'?|[^\s()=<>:!"'])+/gs;

export const tokens = (filter: string): Token[] =>
  [...filter.matchAll(token)].map(({ 0: text, index, groups }) => ({
    text,
    start: index,
    end: index + text.length,
    kind: groups?.operator ? "operator" : groups?.bracket ? "bracket" : "word",
  }));

/** A string that a filter takes as it is, and not as a pattern. */
export const quoted = (text: string) => where`${text.toWellFormed()}`.text;

export const pathOf = (keys: string[]) =>
  keys.map((key) => (/^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key))).join(".");

/** A condition, and its opposite. */
export interface Term {
  only: string;
  not: string;
}

/** That a path has a value, which is written as a filter takes it. */
export const having = (path: string, literal: string): Term => ({
  only: `${path} = ${literal}`,
  not: `${path} != ${literal}`,
});

export const lacking = (path: string): Term => ({ only: `NOT ${path}:*`, not: `${path}:*` });

export const changing = (path: string): Term => {
  const only = `changed(${JSON.stringify(path)})`;
  return { only, not: `NOT ${only}` };
};

/** That a field has a text or, without one, has none. */
export const holding = (path: string, text?: string) => (text ? having(path, quoted(text)) : lacking(path));

/** The filter that matches where all of these do. */
export function allOf(filters: string[]): string {
  const parts = [...new Set(filters.map((filter) => filter.trim()).filter(Boolean))];
  return parts.map((filter) => (parts.length > 1 && hasOuterOr(filter) ? `(${filter})` : filter)).join(" AND ");
}

function hasOuterOr(filter: string): boolean {
  let depth = 0;
  return tokens(filter).some(({ text }) => {
    depth += text === "(" ? 1 : text === ")" ? -1 : 0;
    return depth === 0 && text === "OR";
  });
}

/** The change that adds conditions to a scope's filter. */
export const and = (scope: URLSearchParams, ...filters: string[]) => ({
  filter: allOf([...scope.getAll("filter"), ...filters]) || null,
});

export const narrowed = (scope: URLSearchParams, ...filters: string[]) => change(scope, and(scope, ...filters));
