// One request: its time limit, its retries, and the error that it ends in.
import { cutShort, invalid, RequestError, transient, unexpected } from "./errors.js";
import { isObject, parse, stringify } from "./json.js";

export interface ClientOptions {
  /** The milliseconds that one try may take, to the last byte of its answer. The default is 5 minutes. */
  timeout?: number;
  /** For how many milliseconds after its first failure a request may be tried again. The default is 5,000. */
  retryBudget?: number;
  /** Stands in for the global `fetch`. */
  fetch?: typeof fetch;
  /** Stands in for the client's JSON parser, which makes a bigint of each integer beyond 2^53. */
  parse?: (text: string) => unknown;
}

export interface CallOptions {
  /** Ends the call, which then throws the signal's reason. An append throws `canceled`, with its `ids`. */
  signal?: AbortSignal;
}

/** By default a GET or, with a body, a POST, which must be safe to repeat. */
export interface Call extends CallOptions {
  /** A call that names its method is tried only once. */
  method?: string;
  path: string;
  query?: URLSearchParams;
  headers?: Record<string, string>;
  body?: object;
}

export type Bytes = Uint8Array<ArrayBuffer>;

const maxAnswerBytes = 33 << 20; // above the largest that a server gives
const maxTimer = 2 ** 31 - 1;
const firstBackoff = 50;
const maxBackoff = 5000;
const transientStatuses = [429, 502, 503, 504];
const shortestKey = 8; // anything shorter is a placeholder, and would match ordinary words

export class Transport {
  readonly #base: string;
  readonly #key: string;
  readonly #options: Required<ClientOptions>;

  constructor(url: string | URL, key: string, options: ClientOptions) {
    // Neither the URL nor the key is quoted in an error: they may have been swapped.
    if (!/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/i.test(String(url)) || !URL.canParse(url)) {
      throw invalid("the server's URL must look like http://host:port or https://host, with no user or query");
    }
    if (!/^[!-~]+$/.test(key)) throw new RequestError("unauthorized", "a key is printable ASCII with no spaces");
    const { timeout = 300_000, retryBudget = 5000 } = options;
    if (!(timeout > 0 && timeout <= maxTimer)) throw invalid(`timeout must be from 1 to ${maxTimer} milliseconds`);
    if (!(retryBudget >= 0)) throw invalid("retryBudget must be 0 or more");
    this.#base = new URL(url).href.replace(/\/+$/, "");
    this.#key = key;
    const send: typeof fetch = (...request) => (options.fetch ?? fetch)(...request);
    this.#options = { timeout, retryBudget, fetch: send, parse: options.parse ?? parse };
  }

  /** Returns the object that answers a call. That it has the members of T is for the caller to check. */
  json<T>(call: Call): Promise<T> {
    return this.send(call, (bytes) => this.parse<T>(bytes));
  }

  parse<T>(bytes: Bytes): T {
    if (bytes.length > 0 && bytes[0] !== "{".charCodeAt(0)) throw unexpected("it is no JSON object");
    try {
      return this.#options.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) as T;
    } catch {
      throw cutShort(); // A proxy can cut a body without HTTP showing it.
    }
  }

  /** Tries a call until `decode` takes its answer, it fails for good, or the retry budget is spent. */
  async send<T>(call: Call, decode: (bytes: Bytes) => T): Promise<T> {
    const body = call.body && stringify(call.body);
    let deadline: number | undefined;
    for (let backoff = firstBackoff; ; backoff = Math.min(2 * backoff, maxBackoff)) {
      try {
        return decode(await this.#try(call, body));
      } catch (error) {
        if (!(error instanceof RequestError && error.transient) || call.method) throw error;
        deadline ??= performance.now() + this.#options.retryBudget;
        const wait = Math.max(backoff * (1 + Math.random() / 4), error.retryAfter);
        if (performance.now() + wait > deadline) throw error;
        await sleep(wait, call.signal);
      }
    }
  }

  async #try({ method, path, query, headers, signal }: Call, body?: string): Promise<Bytes> {
    signal?.throwIfAborted();
    const { fetch, timeout } = this.#options;
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, timeout);
    signal?.addEventListener("abort", abort);
    let response: Response | undefined;
    try {
      response = await fetch(`${this.#base}${path}${query?.size ? `?${query}` : ""}`, {
        method: method ?? (body ? "POST" : "GET"),
        headers: {
          ...headers,
          ...(body && { "Content-Type": "application/json" }),
          Authorization: `Bearer ${this.#key}`,
        },
        body,
        signal: attempt.signal,
        redirect: "manual", // A redirect can turn a POST into a GET, and take the key elsewhere.
        cache: "no-store",
        credentials: "omit",
      });
      const bytes = await readBody(response);
      if (!response.ok) throw this.#refusal(response, bytes);
      return bytes;
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof RequestError) throw error;
      if (attempt.signal.aborted) throw transient("timeout", `the server did not answer within ${timeout / 1000} s`);
      throw response ? cutShort() : unreachable(error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Never quotes a body that is not a problem document, nor the key, which a proxy may echo. */
  #refusal({ status, headers }: Response, bytes: Bytes): RequestError {
    const text = new TextDecoder().decode(bytes);
    const error =
      problemIn(this.#key.length < shortestKey ? text : text.replaceAll(this.#key, "[key]")) ??
      unexpected(`HTTP ${status || "redirect"}; check the URL and any proxy`);
    const after = headers.get("Retry-After") ?? "";
    const retryAfter = (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()) || 0;
    return Object.assign(error, { status, retryAfter, transient: transientStatuses.includes(status) });
  }
}

/** Gives the code of a network error, such as ECONNREFUSED, where the runtime has one. The rest may quote the peer. */
function unreachable(error: unknown): RequestError {
  const cause = error instanceof Error && error.cause;
  const code = isObject(cause) && cause.code ? String(cause.code) : "";
  // Waiting mends neither a certificate nor a port that has no TLS.
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return new RequestError("unreachable", `the server's certificate is not trusted (${code})`);
  }
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code)) {
    return new RequestError("unreachable", "the server does not speak TLS; check the URL");
  }
  return transient("unreachable", `the server cannot be reached${code && ` (${code})`}`);
}

function problemIn(text: string): RequestError | undefined {
  try {
    const { code, detail, errors = [], position } = JSON.parse(text);
    if (typeof code !== "string" || typeof detail !== "string") return undefined;
    const [item] = errors;
    const cause = item && !detail.includes(item.detail) && `; item ${item.index}: ${item.field ?? ""} ${item.detail}`;
    return Object.assign(new RequestError(code, detail + (cause || "")), { errors, position });
  } catch {
    return undefined;
  }
}

async function readBody({ body }: Response): Promise<Bytes> {
  const chunks: Bytes[] = [];
  let size = 0;
  for (const reader = body?.getReader(); reader; ) {
    const { value } = await reader.read();
    if (!value) break;
    size += value.length;
    if (size > maxAnswerBytes) {
      await reader.cancel();
      throw unexpected(`it has more than ${maxAnswerBytes} bytes`);
    }
    chunks.push(value);
  }
  const bytes = new Uint8Array(size);
  let at = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes;
}

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(milliseconds, maxTimer));
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}
