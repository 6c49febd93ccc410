// JSON.parse rounds big numbers and drops repeated keys, and an auditor must see what was sent. So values are
// read from the event's own text.
import { findNodeAtLocation, type Node, type ParseError, parseTree } from "jsonc-parser";

/** A part of a JSON text. */
export interface Value {
  /** Such as `lines[0].price`, where ` › ` leads into a string that holds JSON. Empty for the whole value. */
  path: string;
  /** The names that lead to it. A filter needs no more, since it looks into every element and string. */
  keys: string[];
  node: Node;
  source: string;
}

/** The value at `location` in a JSON text, if there is one. */
export function valueAt(source: string, location: string[] = []): Value | undefined {
  const tree = parseTree(source);
  const node = tree && findNodeAtLocation(tree, location);
  return node && { path: "", keys: [], node, source };
}

/** The members or elements of a value, or of the JSON that it holds as a string. A leaf has none. */
export function partsOf({ path, keys, node, source }: Value): Value[] {
  if (node.type === "string" && /^\s*[[{]/.test(node.value)) {
    const errors: ParseError[] = [];
    const held = parseTree(node.value, errors, { disallowComments: true });
    return held && errors.length === 0 ? partsOf({ path: `${path} › `, keys, node: held, source: node.value }) : [];
  }
  return (node.children ?? []).map((child, index) => {
    const [key, value] = child.type === "property" ? (child.children ?? []) : [];
    return key && value
      ? { path: member(path, key.value), keys: [...keys, key.value], node: value, source }
      : { path: `${path}[${index}]`, keys, node: child, source };
  });
}

/** Quotes a key that could be mistaken for a longer path. */
function member(path: string, key: string): string {
  if (!/^[\p{L}\p{N}_-]+$/u.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path && !path.endsWith(" ") ? `${path}.${key}` : path + key;
}

/** Lists the scalars and the empty objects and arrays in a value, in order. */
export function leaves(value?: Value): Value[] {
  if (!value) return [];
  const parts = partsOf(value);
  return parts.length ? parts.flatMap(leaves) : [value];
}

/** What a string spells. */
export const textOf = ({ node }: Value): string | undefined => (node.type === "string" ? node.value : undefined);

/** A leaf as JSON: a number with the digits that were sent, and a string with no needless escapes. */
export function spell({ node, source }: Value): string {
  if (node.children) return node.type === "array" ? "[]" : "{}";
  return node.type === "string" ? JSON.stringify(node.value) : source.slice(node.offset, node.offset + node.length);
}

export interface Difference {
  id: string;
  path: string;
  keys: string[];
  before?: string;
  after?: string;
}

/** Pairs two values' leaves by path. The repeats of a key pair up in order. */
export function compare(before: Value[], after: Value[]): Difference[] {
  const rows = new Map<string, Difference>();
  for (const [side, list] of [["before", before] as const, ["after", after] as const]) {
    const seen = new Map<string, number>();
    for (const leaf of list) {
      const { path, keys } = leaf;
      seen.set(path, (seen.get(path) ?? 0) + 1);
      const id = `${seen.get(path)} ${path}`;
      rows.set(id, { ...rows.get(id), id, path, keys, [side]: spell(leaf) });
    }
  }
  return [...rows.values()];
}

export const isChange = ({ before, after }: Difference) => before !== after && exactly(before) !== exactly(after);

/** Spells equal numbers alike, such as 1.50 and 15e-1, without rounding either. */
function exactly(json = ""): string {
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(json) ?? [];
  if (!whole) return json;
  const digits = (whole + fraction).replace(/^0+/, "");
  const significant = digits.slice(0, [...digits].findLastIndex((digit) => digit !== "0") + 1);
  const power = BigInt(exponent) + BigInt(digits.length - significant.length - fraction.length);
  return significant ? `${sign}${significant}e${power}` : "0";
}
