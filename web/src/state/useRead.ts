import { type Answers, get } from "../api/client";
import { type Changes, change } from "./route";
import { useSnapshot } from "./snapshot";
import { type Load, useLoad } from "./useLoad";

/** Reads a route of the API on the screen's snapshot. */
export function useRead<P extends keyof Answers>(path: P, changes: Changes = {}): Load<Answers[P]> {
  const query = change(useSnapshot().scope, changes);
  return useLoad(`${path}?${query}`, (signal) => get(path, query, signal));
}
