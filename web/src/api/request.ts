import type { Problem } from "./types";

/** A request that failed. Its message names the cause, and is fit to show. */
export class RequestError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const unreachable = (): never => {
  throw new RequestError("unreachable", "the server cannot be reached");
};

/** Returns the whole body of a successful GET, as text. */
export async function request(url: string | URL, key: string, signal: AbortSignal): Promise<string> {
  return (await send(url, key, signal)).text();
}

/**
 * Returns the whole body of a successful GET or, given JSON to send, POST. The key travels in a header, and the answer
 * stays out of the cache.
 */
export async function send(url: string | URL, key: string, signal?: AbortSignal, json?: object): Promise<Blob> {
  if (!/^[!-~]+$/.test(key)) throw new RequestError("unauthorized", "a key is printable ASCII with no spaces");
  const response = await fetch(url, {
    headers: { Authorization: `Bearer ${key}`, ...(json && { "Content-Type": "application/json" }) },
    ...(json && { method: "POST", body: JSON.stringify(json) }),
    signal,
    cache: "no-store",
    credentials: "omit",
  }).catch(unreachable);
  const body = await response.blob().catch(unreachable);
  if (response.ok) return body;
  if (!response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    throw new RequestError("unexpected_answer", `the server answered ${response.status}`);
  }
  const problem: Problem = JSON.parse(await body.text());
  throw new RequestError(problem.code, problem.detail);
}
