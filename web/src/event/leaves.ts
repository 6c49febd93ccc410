// JSON.parse rounds big numbers and drops repeated keys, and an auditor must see what was sent. So values are
// shown and compared as the tokens of the event's own text.
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

/** A scalar, or an empty object or array. */
export interface Leaf {
  /** Such as `lines[0].price`. Empty if the leaf is the whole value. */
  path: string;
  offset: number;
  token: string;
  /** What a string token spells. */
  text?: string;
}

/** Lists the leaves of the value at `location` in a JSON text, in order. An absent value has none. */
export function leaves(source: string, location: string[] = []): Leaf[] {
  const tree = parseTree(source);
  const root = tree && findNodeAtLocation(tree, location);
  return root ? descend(root, "") : [];

  function descend(node: Node, path: string): Leaf[] {
    if (!node.children?.length) {
      const token = source.slice(node.offset, node.offset + node.length);
      return [{ path, offset: node.offset, token, text: node.type === "string" ? node.value : undefined }];
    }
    return node.children.flatMap((child, index) => {
      const [key, value] = child.type === "property" ? (child.children ?? []) : [];
      return key && value ? descend(value, member(path, key.value)) : descend(child, `${path}[${index}]`);
    });
  }
}

/** Quotes a key that could be mistaken for a longer path. */
function member(path: string, key: string): string {
  if (!/^[\p{L}\p{N}_-]+$/u.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

export interface Difference {
  id: string;
  path: string;
  before?: string;
  after?: string;
}

/** Pairs two values' leaves by path. The repeats of a key pair up in order. */
export function compare(before: Leaf[], after: Leaf[]): Difference[] {
  const rows = new Map<string, Difference>();
  for (const [side, list] of [["before", before] as const, ["after", after] as const]) {
    const seen = new Map<string, number>();
    for (const { path, token } of list) {
      seen.set(path, (seen.get(path) ?? 0) + 1);
      const id = `${seen.get(path)} ${path}`;
      rows.set(id, { ...rows.get(id), id, path, [side]: token });
    }
  }
  return [...rows.values()];
}
