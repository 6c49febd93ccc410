import type { ItemError } from "./types.js";

/** A call that failed. Its message names the cause, and never holds the key. */
export class RequestError extends Error {
  override name = "RequestError";
  /**
   * The server's code, such as `forbidden`, or one of the client's: `incomplete_read`, `purged`, `invalid_parameter`,
   * `invalid_position`, `digest_mismatch`, `canceled`, `unexpected_answer`, `unreachable` or `timeout`.
   */
  readonly code: string;
  /** The HTTP status, if the server or a proxy refused the request. */
  status?: number;
  /** True if the same call may succeed later. The client has already used up its retries. */
  transient = false;
  /** The items of the request that are at fault. */
  errors: ItemError[] = [];
  /** The character of `filter` that is at fault, counting code points from 1. */
  position?: number;
  /** For how many milliseconds the server asked to be left alone. */
  retryAfter = 0;
  /** After an append, the ids that the events were sent with. Sending them again with these stores nothing twice. */
  ids?: string[];

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const invalid = (why: string) => new RequestError("invalid_parameter", why);

export const incomplete = (why: string) => new RequestError("incomplete_read", `incomplete read: ${why}`);

export const unexpected = (why: string) =>
  new RequestError("unexpected_answer", `the answer is not one that auditapi gives: ${why}`);

export const transient = (code: string, why: string, cause?: unknown) =>
  Object.assign(new RequestError(code, why, { cause }), { transient: true });

export const cutShort = () => transient("unreachable", "the answer was cut short");
