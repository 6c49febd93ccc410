// JSON in which an integer beyond 2^53 is a bigint. Node.js 20 cannot show a reviver the digits of a number, so such
// integers pass through JSON.parse and JSON.stringify as strings, behind a random mark that no text can foresee.
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { invalid } from "./errors.js";

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/g;
// Sixteen digits where a number can begin. V8 searches ten times faster when they are spelled out than for \d{16}.
const mayHaveLongInteger = new RegExp(`[-:,[\\s]${"\\d".repeat(16)}`);
const longInteger = /^-?[1-9]\d{15,}$/;

export const randomText = () => bytesToHex(randomBytes(16));

export function parse(text: string): unknown {
  if (!mayHaveLongInteger.test(text)) return JSON.parse(text);
  const mark = randomText();
  const marked = text.replace(stringOrNumber, (token) =>
    longInteger.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** Refuses the values that JSON.stringify would silently turn into null or {}. */
export function stringify(body: object): string {
  const mark = randomText();
  const text = JSON.stringify(body, function (this: Record<string, unknown>, name, value) {
    const given = this[name];
    const number = given instanceof Date ? given.getTime() : value;
    if (typeof number === "number" && !Number.isFinite(number)) {
      throw invalid(`${name} is ${given}, which JSON cannot hold`);
    }
    if (isObject(value) && (Symbol.toStringTag in value || value instanceof Error)) {
      throw invalid(`${name} is ${Object.prototype.toString.call(value)}, whose content JSON would lose`);
    }
    return typeof value === "bigint" ? `${mark}${value}` : value;
  });
  return text.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isInteger = (value: unknown): value is number => Number.isSafeInteger(value);

/** Whether a value is an array of objects. */
export const isList = (value: unknown): boolean => Array.isArray(value) && value.every(isObject);
