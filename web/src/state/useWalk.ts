import type { Batch } from "auditapi";
import { useState } from "preact/hooks";
import { getBatch } from "../api/client";
import type { Items, List } from "../api/types";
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
  unjudged?: number;
  busy: boolean;
  error?: Error;
  /** Reads the next page, or the one that failed. */
  more(): void;
}

interface Progress<T> {
  key: string;
  items: T[];
  last?: Batch<T>;
}

/** Walks a list a page at a time, from the start whenever the query changes. */
export function useWalk<L extends List>(list: L, query: URLSearchParams): Walk<Items[L]> {
  const key = `${list}?${query}`;
  const [saved, save] = useState<Progress<Items[L]>>({ key, items: [] });
  if (saved.key !== key) save({ key, items: [] });
  const before: Progress<Items[L]> = saved.key === key ? saved : { key, items: [] };
  const position = before.last?.position;

  const next = useLoad(`${key} ${position}`, async (signal) => {
    const last = await getBatch(list, query, position, signal);
    return { key, items: [...before.items, ...last.items], last };
  });

  const { items, last } = next.value ?? before;
  return {
    items,
    total: last?.receipt.count,
    whole: last?.done ?? false,
    purged: last?.receipt.purged,
    unjudged: last?.receipt.unjudged,
    busy: !next.value && !next.error,
    error: next.error,
    more() {
      if (next.error) next.retry();
      else if (next.value && !next.value.last.done) save(next.value);
    },
  };
}
