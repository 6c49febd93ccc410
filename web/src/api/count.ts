/** The query that counts a list. */
export function countQuery(scope: URLSearchParams): URLSearchParams {
  const query = new URLSearchParams(scope);
  query.set("limit", "0");
  query.delete("include_total");
  return query;
}
