// The fragment is the page's whole state: `#/events?outcome=failure` is a screen and the API's own parameters.
import { signIn } from "./session";

export interface Route {
  path: string;
  query: URLSearchParams;
}

/** New values for parameters. An absent value removes one. */
export type Changes = Record<string, string | number | readonly string[] | null | undefined>;

export function currentRoute(): Route {
  const [, path, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path || "/", query: new URLSearchParams(query) };
}

/** Returns a copy of a query with the changes made. */
export function change(query: URLSearchParams | null, changes: Changes): URLSearchParams {
  const changed = new URLSearchParams(query ?? "");
  for (const [name, values] of Object.entries(changes)) {
    changed.delete(name);
    for (const value of [values ?? []].flat()) changed.append(name, String(value));
  }
  return changed;
}

export function href(path: string, query: URLSearchParams | null, changes: Changes = {}): string {
  const text = change(query, changes).toString().replaceAll("%3A", ":");
  return text ? `#${path}?${text}` : `#${path}`;
}

/** The address of the current screen with some parameters changed. */
export function here(changes: Changes): string {
  const { path, query } = currentRoute();
  return href(path, query, changes);
}

export function go(address: string) {
  location.hash = address;
}

/** Gives a parameter of the current screen one more value. */
export function addValue(name: string, value: string) {
  go(here({ [name]: [...new Set([...currentRoute().query.getAll(name), value])] }));
}

/** Takes the key, if any, out of the address bar, and opens a link with no scope on the last week. */
export function acceptLink() {
  const { path, query } = currentRoute();
  const key = query.get("key");
  if (key === null && location.hash) return;
  query.delete("key");
  if (path === "/" && query.size === 0) query.set("from", "-7d");
  history.replaceState(null, "", href(path, query));
  if (key) signIn(key);
}
