import type { List } from "./types";

/** The query that counts a list. It asks for no figure of a flow, so a pinned key may send it. */
export function countQuery(list: List, scope: URLSearchParams): URLSearchParams {
  const query = new URLSearchParams(scope);
  query.set("limit", "0");
  query.delete("include_total");
  if (list === "flows") query.set("fields", "correlation_id");
  return query;
}
