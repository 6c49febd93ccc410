// The proof that a walk is whole has three parts. Every page names the same snapshot and total, so the pages describe
// one set. Keys rise strictly, so no item comes twice. And the walk ends exactly when the items number that total. The
// proof needs only a count and the last key, so it fits in a position and can span a crash.
import { incomplete, RequestError } from "./errors.js";
import { isInteger } from "./json.js";
import type { Key, List } from "./list.js";
import { checkSnapshot } from "./snapshot.js";
import type { Page } from "./types.js";

/** The snapshot of a read. A scope with this `as_of` and `fingerprint` reads the same items again, or fails. */
export interface Receipt {
  /** The number of items in the scope. */
  count: number;
  as_of: number;
  fingerprint: string;
  /** Whether a purge had removed items, which `retained_only` accepted. */
  purged: boolean;
  /** For how many events the answer is in doubt, because it depends on values that have been erased. */
  unjudged: number;
}

/** A point in a log, and the fingerprint of the log up to it. */
export interface Mark {
  seq: number;
  fingerprint?: string;
}

/** A proof in progress. Its JSON is a position. */
export interface Progress {
  /** The digest of the list. */
  list: string;
  receipt: Receipt;
  delivered: number;
  /** Null once the walk is whole. */
  cursor: string | null;
  last?: Key;
  /** Where this walk of a followed log began. */
  after?: Mark;
}

const cursorMemory = 64; // A longer loop still trips the order or the count.

export class Tripwire<T> {
  #cursors: unknown[] = [];

  constructor(
    private readonly list: List<T>,
    private at?: Progress,
  ) {
    if (at && at.list !== list.digest) throw unusable("it comes from a read with another scope, sort or fields");
  }

  /** Checks a whole page before it moves past it, so that no item of a faulty page is ever delivered. */
  admit(page: Page<T>): Progress {
    const keys = this.list.keys(page);
    const receipt = receiptOf(page, this.list.query);
    if (this.at) {
      checkSame(this.at.receipt, receipt);
      receipt.purged ||= this.at.receipt.purged;
      receipt.unjudged = Math.max(receipt.unjudged, this.at.receipt.unjudged ?? 0);
    }
    let { delivered = 0, last } = this.at ?? {};
    const cursor = page.next_cursor || null;
    this.#cursors = [...this.#cursors.slice(1 - cursorMemory), this.at?.cursor];
    if (cursor && keys.length === 0) throw incomplete(`an empty page has a cursor, after ${delivered} items`);
    if (cursor && this.#cursors.includes(cursor)) throw incomplete(`a cursor came twice, after ${delivered} items`);
    for (const key of keys) {
      delivered++;
      if (key === last) throw incomplete(`item ${delivered} repeats the one before it`);
      if (last !== undefined && key < last !== this.list.descending) {
        throw incomplete(`item ${delivered} is out of order`);
      }
      last = key;
    }
    checkCount(delivered, receipt.count, cursor);
    this.at = { list: this.list.digest, receipt, delivered, cursor, last };
    return this.at;
  }
}

/** Returns what a page claims of its walk, unless no whole read could rest on that. */
export function receiptOf(page: Page<unknown>, query: URLSearchParams): Receipt {
  const { total_in_scope: count, as_of, fingerprint, purged, unjudged } = page;
  if (!isInteger(count)) throw incomplete("a page has no total_in_scope");
  if (count < 0) throw incomplete(`total_in_scope is ${count}`);
  checkSnapshot(page, query);
  return { count, as_of, fingerprint, purged: purged ?? false, unjudged: unjudged ?? 0 };
}

function checkSame(first: Receipt, later: Receipt) {
  if (later.count !== first.count) throw incomplete(`total_in_scope changed from ${first.count} to ${later.count}`);
  if (later.as_of !== first.as_of) throw incomplete(`as_of changed from ${first.as_of} to ${later.as_of}`);
  if (later.fingerprint !== first.fingerprint) throw incomplete("the fingerprint changed");
}

/** Requires a cursor exactly when items are left. */
export function checkCount(delivered: number, total: number, cursor: string | null) {
  if (delivered > total) throw incomplete(`${delivered} items came, but total_in_scope is ${total}`);
  if (delivered < total && !cursor) throw incomplete(`the walk ended after ${delivered} of ${total} items`);
  if (delivered === total && cursor) throw incomplete(`the walk goes on after all ${total} items`);
}

/** Reads a saved position. None, or the empty text, is the start. */
export function parsePosition(position?: string | null): Progress | undefined {
  if ((position ?? "") === "") return undefined;
  try {
    const at: Progress = JSON.parse(position as string);
    const { count, as_of, fingerprint } = at.receipt;
    checkCount(at.delivered, count, at.cursor);
    const counts = [at.delivered, count, as_of].every((n) => isInteger(n) && n >= 0);
    if (counts && fingerprint && at.delivered > 0 === (at.last !== undefined)) return at;
  } catch {
    // Whatever is wrong with it, the answer is the same.
  }
  throw unusable("the text is damaged");
}

const unusable = (why: string) => new RequestError("invalid_position", `unusable position: ${why}`);
