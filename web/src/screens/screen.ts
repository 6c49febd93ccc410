import type { ComponentType } from "preact";
import { change } from "../state/route";

export interface Screen {
  path: string;
  title: string;
  Body: ComponentType<BodyProps>;
  /** The parameters that are the screen's own. All others are scope, and go to the server, which refuses unknown ones. */
  own?: string[];
  /** Those of `own` that choose among its entities or flows, which no scope of events can do. */
  narrowing?: string[];
  /** The filter that names what the screen is about. A screen with none is a tab. */
  subject?: string;
  /** Whether the caller may see the screen. Without it, anyone may. */
  offered?(): boolean;
  /** Set if neither a time range nor a filter applies. */
  unscoped?: boolean;
  /** Set if it shows nothing of a log. */
  eventless?: boolean;
}

export interface BodyProps {
  /** The values of the screen's own parameters. */
  own: Record<string, string[]>;
}

export function ownOf(screen: Screen, query: URLSearchParams): BodyProps["own"] {
  return Object.fromEntries((screen.own ?? []).map((name) => [name, query.getAll(name)]));
}

export function scopeOf(screen: Screen, query: URLSearchParams): URLSearchParams {
  return change(query, Object.fromEntries(["event", "final_step", ...(screen.own ?? [])].map((name) => [name, null])));
}
