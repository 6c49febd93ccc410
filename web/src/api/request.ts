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

/** Returns the whole body of a successful GET. The key travels in a header, and the answer stays out of the cache. */
export async function request(url: string | URL, key: string, signal: AbortSignal): Promise<string> {
  if (!/^[!-~]+$/.test(key)) throw new RequestError("unauthorized", "a key is printable ASCII with no spaces");
  const unreachable = (): never => {
    throw new RequestError("unreachable", "the server cannot be reached");
  };
  const headers = { Authorization: `Bearer ${key}` };
  const response = await fetch(url, { headers, signal, cache: "no-store", credentials: "omit" }).catch(unreachable);
  const body = await response.text().catch(unreachable);
  if (response.ok) return body;
  if (!response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    throw new RequestError("unexpected_answer", `the server answered ${response.status}`);
  }
  const problem: Problem = JSON.parse(body);
  throw new RequestError(problem.code, problem.detail);
}
