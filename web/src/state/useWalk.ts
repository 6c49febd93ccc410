import { useState } from "preact/hooks";
import { RequestError } from "../api/request";
import type { Page } from "../api/types";
import { change } from "./route";
import { useLoad } from "./useLoad";

export const pageSize = 200;

/** The part of a list that has been read so far. */
export interface Walk<T> {
  items: T[];
  /** Unknown until the first page arrives. */
  total?: number;
  /** True only once the items add up to the total. */
  whole: boolean;
  purged?: boolean;
  busy: boolean;
  error?: Error;
  /** Reads the next page, or the one that failed. */
  more(): void;
}

interface Progress<T> {
  key: string;
  items: T[];
  last?: Page<T>;
}

/** Walks a list a page at a time, from the start whenever the query changes. */
export function useWalk<T>(
  query: URLSearchParams,
  fetchPage: (query: URLSearchParams, signal: AbortSignal) => Promise<Page<T>>,
): Walk<T> {
  const key = query.toString();
  const [saved, save] = useState<Progress<T>>({ key, items: [] });
  if (saved.key !== key) save({ key, items: [] });
  const before: Progress<T> = saved.key === key ? saved : { key, items: [] };
  const cursor = before.last?.next_cursor;

  const next = useLoad(`${key} ${cursor}`, async (signal) =>
    extend(before, await fetchPage(change(query, { limit: pageSize, cursor }), signal)),
  );

  const { items, last } = next.value ?? before;
  return {
    items,
    total: last?.total_in_scope,
    whole: last?.next_cursor === null,
    purged: last?.purged,
    busy: !next.value && !next.error,
    error: next.error,
    more() {
      if (next.error) next.retry();
      else if (next.value?.last?.next_cursor) save(next.value);
    },
  };
}

/** Adds a page, unless that would end a walk that does not add up. */
function extend<T>(before: Progress<T>, page: Page<T>): Progress<T> {
  const items = [...before.items, ...page.items];
  const total = (before.last ?? page).total_in_scope;
  const fits = page.next_cursor === null ? items.length === total : items.length < (total ?? 0);
  if (!fits || total !== page.total_in_scope) {
    throw new RequestError(
      "incomplete_read",
      `the list does not add up: ${items.length} items for a total of ${total}`,
    );
  }
  return { key: before.key, items, last: page };
}
