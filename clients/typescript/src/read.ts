import type { List } from "./list.js";
import type { CallOptions } from "./transport.js";
import { checkCount, parsePosition, type Receipt, receiptOf } from "./tripwire.js";
import type { Page } from "./types.js";
import { type Batch, type ResumeOptions, type Step, toBatch, type WalkOptions, walk } from "./walk.js";

export interface PageOptions extends CallOptions {
  /** The most items to return, up to 200. The default is 50. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
  /** False spares the server the count. */
  includeTotal?: boolean;
}

/**
 * Every item of a scope. Only `Read.all` makes one, so a function that needs the whole set should take it in place of
 * an array: neither a page nor a look-alike compiles there.
 */
export class Complete<T> implements Iterable<T> {
  readonly #items: readonly T[];
  readonly receipt: Readonly<Receipt>;

  /** @internal */
  constructor(items: T[], receipt: Receipt) {
    this.#items = Object.freeze(items);
    this.receipt = receipt;
  }

  /** In the order of the read. */
  get items(): readonly T[] {
    return this.#items;
  }

  get length(): number {
    return this.#items.length;
  }

  [Symbol.iterator](): Iterator<T> {
    return this.#items.values();
  }

  toJSON(): { items: readonly T[]; receipt: Receipt } {
    return { items: this.#items, receipt: this.receipt };
  }
}

/** A read that has not run yet. Each method runs it anew, on the snapshot of that moment unless the scope pins one. */
export class Read<T> implements AsyncIterable<T> {
  readonly #list: List<T>;

  /** @internal */
  constructor(list: List<T>) {
    this.#list = list;
  }

  /** Returns every item, or throws. */
  async all(options: WalkOptions = {}): Promise<Complete<T>> {
    const items: T[] = [];
    let last!: Step<T>;
    for await (last of walk(this.#list, undefined, options)) items.push(...last.items);
    return new Complete(items, last.at.receipt);
  }

  /** Returns the exact number of items, without walking them. */
  async count(options?: CallOptions): Promise<number> {
    return (await this.snapshot(options)).count;
  }

  /** Is `count` with the snapshot that was counted. */
  async snapshot({ signal }: CallOptions = {}): Promise<Receipt> {
    const page = await this.#list.fetch({ limit: 0 }, signal);
    const receipt = receiptOf(page, this.#list.query);
    checkCount(page.items.length, receipt.count, page.next_cursor);
    return receipt;
  }

  /** Yields every item, in constant memory. They are provisional until the loop ends without an error. */
  async *[Symbol.asyncIterator](): AsyncGenerator<T, void> {
    for await (const { items } of walk(this.#list, undefined, {})) {
      for (const item of items) yield item; // faster than yield*
    }
  }

  /** Yields the items a page at a time. A later call can go on from any batch, and the tripwire spans both calls. */
  async *batches(options: ResumeOptions = {}): AsyncGenerator<Batch<T>, void> {
    for await (const step of walk(this.#list, parsePosition(options.from), options)) {
      if (step.items.length > 0) yield toBatch(step);
    }
  }

  /** Returns the next batch alone, for a screen that shows more on demand. It is empty if nothing is left. */
  async batch(options: ResumeOptions = {}): Promise<Batch<T>> {
    const { value } = await walk(this.#list, parsePosition(options.from), options).next();
    return toBatch(value as Step<T>);
  }

  /** Returns one page, for a screen. Whatever must reach every item uses another method. */
  page({ limit, cursor, includeTotal, signal }: PageOptions = {}): Promise<Page<T>> {
    return this.#list.fetch({ limit, cursor, include_total: includeTotal }, signal);
  }
}
