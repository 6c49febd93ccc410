// Any number of items by id, in bounded requests. Each id must come back in its place or be declared missing, so an id
// that a server drops is an error, and is never taken for one that does not exist.
import { incomplete, invalid, RequestError, unexpected } from "./errors.js";
import { isList } from "./json.js";
import { changed } from "./scope.js";
import { checkSnapshot, type Snapshot } from "./snapshot.js";
import type { Transport } from "./transport.js";
import type { EntityBatch, EntityKey, EventBatch } from "./types.js";

const maxIds = 500;

export async function getEvents(
  transport: Transport,
  ids: Iterable<string>,
  scope: URLSearchParams,
  signal?: AbortSignal,
): Promise<EventBatch> {
  if (typeof ids === "string") throw invalid("ids must be a list of ids");
  const path = "/v1/events:batchGet";
  const [query, fields] = [changed(scope, { fields: null }), scope.get("fields")?.split(",")];
  let purged = false;
  const found = await getAll<string, EventBatch["items"][number]>({
    ids: Array.from(ids, (id) => String(id).toLowerCase()),
    idOf: (event) => event.id,
    nameOf: (id) => id,
    async fetch(ids) {
      const answer = await transport.json<EventBatch>({ path, query, body: { ids, fields }, signal });
      purged ||= answer.purged === true;
      return answer;
    },
  });
  return { ...found, purged };
}

/** Pins each request after the first to the snapshot of the first. */
export async function getEntities(
  transport: Transport,
  ids: Iterable<EntityKey>,
  scope: URLSearchParams,
  signal?: AbortSignal,
): Promise<EntityBatch> {
  const path = "/v1/entities:batchGet";
  const query = changed(scope, { fields: null, to: null, as_of: null, fingerprint: null, retained_only: null });
  let first: Snapshot | undefined;
  async function fetch(ids: EntityKey[]) {
    const pinned = first ? changed(scope, { as_of: first.as_of, fingerprint: first.fingerprint }) : scope;
    const body = {
      ids,
      fields: scope.get("fields")?.split(","),
      to: scope.get("to") ?? undefined,
      as_of: pinned.has("as_of") ? Number(pinned.get("as_of")) : undefined,
      fingerprint: pinned.get("fingerprint") ?? undefined,
      retained_only: scope.get("retained_only") === "true",
    };
    const answer = await transport.json<EntityBatch>({ path, query, body, signal });
    checkSnapshot(answer, pinned);
    if (first && answer.fingerprint !== first.fingerprint) {
      throw new RequestError("purged", "a purge has removed part of the scope since the first request; try again");
    }
    first = { as_of: answer.as_of, fingerprint: answer.fingerprint, purged: first?.purged || answer.purged };
    return answer;
  }
  const keyOf = ({ type, id }: EntityKey) => ({ type, id });
  const keys = Array.from(ids, keyOf);
  if (keys.length === 0) return fetch([]);
  const nameOf = (key: EntityKey) => JSON.stringify([key?.type, key?.id]);
  const found = await getAll<EntityKey, EntityBatch["items"][number]>({ ids: keys, idOf: keyOf, nameOf, fetch });
  return { ...found, ...(first as Snapshot) };
}

interface Found<Id, T> {
  items: T[];
  missing: Id[];
}

interface Source<Id, T> {
  ids: Id[];
  idOf(item: T): Id;
  /** Equal ids have the same name. */
  nameOf(id: Id): string;
  fetch(ids: Id[]): Promise<Found<Id, T>>;
}

async function getAll<Id, T>(source: Source<Id, T>): Promise<Found<Id, T>> {
  const distinct = [...new Map(source.ids.map((id) => [source.nameOf(id), id])).values()];
  const all: Found<Id, T> = { items: [], missing: [] };
  for (let done = 0, size = maxIds; done < distinct.length; ) {
    const asked = distinct.slice(done, done + size);
    try {
      const { items, missing } = account(source, asked, await source.fetch(asked));
      all.items.push(...items);
      all.missing.push(...missing);
      done += asked.length;
      size = Math.min(size + (size >> 3) + 1, maxIds); // Large items come in runs, so the size grows back slowly.
    } catch (error) {
      if (!(error instanceof RequestError && error.status === 413 && asked.length > 1)) throw error;
      size = asked.length >> 1;
    }
  }
  return all;
}

/** Checks an answer against the ids that were asked for, and puts its missing ids in their order. */
function account<Id, T>({ idOf, nameOf }: Source<Id, T>, asked: Id[], answer: Found<Id, T>): Found<Id, T> {
  const { items = [], missing: declared = [] } = answer;
  if (!isList(items) || !Array.isArray(declared)) throw unexpected("its items or missing ids are malformed");
  const [found, absent] = [items.map((item) => nameOf(idOf(item))), new Set(declared.map(nameOf))];
  const missing: Id[] = [];
  for (const [index, id] of asked.entries()) {
    if (found[index - missing.length] === nameOf(id)) continue;
    if (!absent.has(nameOf(id)))
      throw incomplete(`id ${nameOf(id)} is neither in its place among the items nor missing`);
    missing.push(id);
  }
  if (items.length + missing.length !== asked.length || missing.length !== declared.length) {
    throw incomplete(`${items.length} items and ${declared.length} missing ids answer ${asked.length} ids`);
  }
  return { items, missing };
}
