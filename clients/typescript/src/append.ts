import { RequestError, unexpected } from "./errors.js";
import { randomText } from "./json.js";
import type { Transport } from "./transport.js";
import type { Appended, NewEvent } from "./types.js";

/** Sends events, each with an id, and requires the answer to acknowledge exactly those. */
export async function append(
  transport: Transport,
  events: Iterable<NewEvent>,
  signal?: AbortSignal,
): Promise<Appended> {
  const body = [...events].map((event) => ({ ...event, id: event.id ?? newId(event.timestamp) }));
  const ids = body.map(({ id }) => String(id).toLowerCase());
  try {
    const answer = await transport.json<Appended>({ path: "/v1/events", body, signal });
    const { accepted, duplicates } = answer;
    const counted = Math.min(accepted, duplicates) >= 0 && accepted + duplicates === ids.length;
    if (!counted || JSON.stringify(answer.ids) !== JSON.stringify(ids)) {
      throw unexpected("it does not acknowledge the events that were sent");
    }
    return answer;
  } catch (error) {
    // The events may be stored, so the caller needs their ids. A signal's reason is shared, and cannot carry them.
    if (signal?.aborted && error === signal.reason) {
      throw Object.assign(new RequestError("canceled", "the append was ended by its signal", { cause: error }), {
        ids,
      });
    }
    if (error instanceof RequestError) error.ids = ids;
    throw error;
  }
}

/** Returns a UUIDv7 with the event's own time, by which the server finds the event fastest. */
function newId(timestamp: string | Date): string {
  const time = Math.max(new Date(timestamp).getTime() || 0, 0)
    .toString(16)
    .padStart(12, "0");
  const random = randomText();
  const variant = (8 | (Number.parseInt(random.charAt(3), 16) & 3)).toString(16);
  return `${time.slice(0, 8)}-${time.slice(8)}-7${random.slice(0, 3)}-${variant}${random.slice(4, 7)}-${random.slice(7, 19)}`;
}
