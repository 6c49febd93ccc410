import { unexpected } from "./errors.js";
import { isInteger } from "./json.js";
import { type Key, List } from "./list.js";
import type { Transport } from "./transport.js";
import type { Page } from "./types.js";

/** A list of resources that change, such as alerts. It takes no scope, and comes in the order of `seq`. */
export class Resources<T extends { seq: number }> extends List<T> {
  override readonly query = new URLSearchParams();

  constructor(transport: Transport, path: string) {
    super(transport, path, new URLSearchParams({ sort: "seq" }));
  }

  override keys({ items }: Page<T>): Key[] {
    if (!items.every(({ seq }) => isInteger(seq))) throw unexpected("an item lacks its seq");
    return items.map(({ seq }) => seq);
  }
}
