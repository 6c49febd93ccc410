import { invalid } from "./errors.js";
import { isInteger } from "./json.js";
import type { List } from "./list.js";
import type { CallOptions } from "./transport.js";
import { type Progress, type Receipt, Tripwire } from "./tripwire.js";

export interface WalkOptions extends CallOptions {
  /** How many items to ask for at a time. The default is the most that the server allows. */
  pageSize?: number;
}

export interface ResumeOptions extends WalkOptions {
  /** The `position` of the last batch that was dealt with. With none, the read starts at its beginning. */
  from?: string | null;
}

/** A page that has passed the tripwire. */
export interface Batch<T> {
  items: T[];
  /** Text to store together with the work done on the items. It holds no filter and grants no access. */
  position: string;
  /** How many items of the walk lie before the position, these included. */
  delivered: number;
  /** True if the walk has ended, and has added up. */
  done: boolean;
  receipt: Receipt;
}

export interface Step<T> {
  items: T[];
  at: Progress;
}

export function toBatch<T>({ items, at }: Step<T>): Batch<T> {
  const { delivered, cursor, receipt } = at;
  return { items, position: JSON.stringify(at), delivered, done: !cursor, receipt: { ...receipt } };
}

const maxPageSize = 200;

/** Yields each page after `from`, or one empty step if nothing is left. The last step has no cursor. */
export async function* walk<T>(
  list: List<T>,
  from: Progress | undefined,
  { pageSize: limit = maxPageSize, signal }: WalkOptions,
): AsyncGenerator<Step<T>, void> {
  if (!isInteger(limit) || limit < 1 || limit > maxPageSize) throw invalid(`pageSize must be from 1 to ${maxPageSize}`);
  const tripwire = new Tripwire(list, from);
  if (from && !from.cursor) return yield { items: [], at: from };
  let cursor = from?.cursor;
  do {
    const page = await list.fetch({ limit, cursor }, signal);
    const at = tripwire.admit(page);
    cursor = at.cursor;
    yield { items: page.items, at };
  } while (cursor);
}
