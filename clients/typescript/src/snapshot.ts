import { incomplete, RequestError, unexpected } from "./errors.js";

/** What every answer says of the log that it was read from. */
export interface Snapshot {
  as_of: number;
  fingerprint: string;
  purged?: boolean;
}

/** Fails unless an answer is of the snapshot that its query pins, if any, and lacks nothing that was asked for. */
export function checkSnapshot({ as_of, fingerprint, purged }: Snapshot, query: URLSearchParams) {
  const pinned = query.get("as_of");
  if (!fingerprint || !Number.isSafeInteger(as_of)) throw incomplete("the answer names no snapshot");
  if (pinned !== null && Number(pinned) !== as_of) throw incomplete(`as_of is ${as_of}, but the scope pins ${pinned}`);
  if (typeof (purged ?? false) !== "boolean") throw unexpected("purged is not true or false");
  if (purged && query.get("retained_only") !== "true") {
    throw new RequestError("purged", "a purge has removed part of the scope; ask for retained_only, or narrow it");
  }
}
