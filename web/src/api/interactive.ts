import type { ClientOptions } from "auditapi";

/** For a request that someone is watching. It fails in good time, and the screen then offers to try again. */
export const interactive = { timeout: 30_000, retryBudget: 0 } satisfies ClientOptions;
