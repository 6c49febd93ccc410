// A scope of one of the API's lists: how to fetch a page of it, and what each item must look like.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { incomplete, invalid, unexpected } from "./errors.js";
import { isInteger, isList } from "./json.js";
import { changed } from "./scope.js";
import type { Transport } from "./transport.js";
import type { Page, SortKey } from "./types.js";

/** An item's place in a list. Keys are compared with `<`. */
export type Key = string | number;

// A server writes every time in UTC with six decimals and every id in lower case, so both sort as text.
const time = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$/;
const uuid = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$/;

const sorts = ["-timestamp", "timestamp", "seq", "-timestamp,-seq", "timestamp,seq"];

/** The figures by which each list can be sorted too. */
const figures: Record<string, string[]> = {
  "/v1/entities": ["event_count", "failure_count", "first_timestamp", "last_timestamp"],
  "/v1/flows": ["event_count", "failure_count", "duration_us", "start", "last_timestamp"],
};

export class List<T> {
  readonly query: URLSearchParams;
  readonly descending: boolean;
  /** Binds a position to the list. It leaves out the server, so that a walk can go on at another. */
  readonly digest: string;
  readonly #figure?: string;

  constructor(
    private readonly transport: Transport,
    private readonly path: string,
    scope: URLSearchParams,
    name = `${path}?${scope}`,
  ) {
    const sort = scope.get("sort") ?? (scope.has("after_seq") ? "seq" : "-timestamp");
    const known = figures[path] ?? [];
    this.#figure = known.find((figure) => sort === figure || sort === `-${figure}`);
    if (!sorts.includes(sort) && !this.#figure) {
      throw invalid(`sort must be one of "${[...sorts, ...known].join('", "')}"`);
    }
    this.query = scope.has("sort") ? scope : changed(scope, { sort });
    this.descending = sort.startsWith("-");
    this.digest = bytesToHex(sha256(utf8ToBytes(name)).subarray(0, 16));
  }

  /** Returns a page whose envelope is well formed. */
  async fetch(paging: Record<string, unknown>, signal?: AbortSignal): Promise<Page<T>> {
    const page = await this.transport.json<Page<T>>({ path: this.path, query: changed(this.query, paging), signal });
    const hasCursor = page.next_cursor === null || typeof page.next_cursor === "string";
    if (!Array.isArray(page.items) || !hasCursor || !isInteger(page.as_of) || !page.fingerprint) {
      throw unexpected("it lacks items, next_cursor, as_of or fingerprint");
    }
    if (!isInteger(page.total_in_scope ?? 0)) throw unexpected("total_in_scope is not an integer");
    if (!isList(page.items)) throw keyless();
    return page;
  }

  /** Returns the keys of a page's items, each of which must lie in the part of the scope that a key shows. */
  keys({ items, as_of }: Page<T>): Key[] {
    const figure = this.#figure;
    const bounded = !(figure && this.path === "/v1/flows"); // The figure covers the whole flow, and so may the key.
    const bound = (name: string) => (bounded ? this.query.get(name)?.match(time)?.[0] : undefined);
    const [from = "", to = "~"] = [bound("from"), bound("to")];
    const afterSeq = Number(this.query.get("after_seq"));
    const bySeq = this.query.get("sort") === "seq";
    const tiesBySeq = figure || this.query.get("sort")?.includes(",");
    const areEvents = this.path === "/v1/events";
    return items.map((item) => {
      const { timestamp, id, seq } = (areEvents ? item : ((item as { sort_key?: T }).sort_key ?? {})) as SortKey;
      if (!time.test(timestamp) || !uuid.test(id) || !isInteger(seq)) throw keyless();
      if (seq > as_of || seq <= afterSeq || timestamp < from || timestamp >= to) {
        throw incomplete(`event ${id} lies outside the snapshot or the scope`);
      }
      const first = figure ? figureText((item as Record<string, unknown>)[figure]) : "";
      return bySeq ? seq : first + timestamp + (tiesBySeq ? String(seq).padStart(16, "0") : id);
    });
  }
}

/** Returns a count, a duration or a time as text that sorts as it does. */
function figureText(value: unknown): string {
  if (typeof value === "string" && time.test(value)) return value;
  if ((isInteger(value) || typeof value === "bigint") && value >= 0) return String(value).padStart(19, "0");
  throw unexpected("an item lacks the figure of the sort");
}

const keyless = () => unexpected("an item lacks an id, a timestamp or a seq");
