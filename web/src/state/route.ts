// The fragment is the page's whole state: `#/events?outcome=failure` is a screen and the API's own parameters.
import { embedded, withPin } from "./access";

export interface Route {
  path: string;
  query: URLSearchParams;
}

/** New values for parameters. An absent value removes one. */
export type Changes = Record<string, string | number | readonly string[] | null | undefined>;

function fragment(): Route {
  const [, path, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path || "/", query: new URLSearchParams(query) };
}

/** It never has a link's key, which a screen that is drawn before the key is taken would send as a filter. */
export function currentRoute(): Route {
  const { path, query } = fragment();
  return { path, query: change(query, { key: null }) };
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

/** The address of a screen. It keeps the caller's pin and, unless they are changed, the final steps. */
export function href(path: string, query: URLSearchParams | null, changes: Changes = {}): string {
  const kept = { final_step: currentRoute().query.getAll("final_step") };
  const text = withPin(change(query, { ...kept, ...changes }))
    .toString()
    .replaceAll("%3A", ":");
  return text ? `#${path}?${text}` : `#${path}`;
}

/** The address of the current screen with some parameters changed. */
export function here(changes: Changes): string {
  const { path, query } = currentRoute();
  return href(path, query, changes);
}

export function go(address: string) {
  if (embedded)
    location.replace(address); // The history is the host's.
  else location.hash = address;
}

/** Gives a parameter of the current screen one more value. */
export function addValue(name: string, value: string) {
  go(here({ [name]: [...new Set([...currentRoute().query.getAll(name), value])] }));
}

/** Takes a link's key, if it has one, out of the address bar. A link with no scope opens on the last week. */
export function takeLinkKey(): string | undefined {
  const { path, query } = fragment();
  const key = query.get("key");
  if (key === null && location.hash) return;
  query.delete("key");
  if (path === "/" && query.size === 0) query.set("from", "-7d");
  history.replaceState(null, "", `#${path}?${query}`);
  return key || undefined;
}

/** Puts the caller's pin into the address, so that a copy of it asks for the same events with any key. */
export function completeAddress() {
  if (location.hash !== here({}) && !fragment().query.has("key")) history.replaceState(history.state, "", here({}));
}
