// A whole scope as one file, which the server makes and signs.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { cutShort, incomplete, RequestError, unexpected } from "./errors.js";
import { randomText } from "./json.js";
import type { components } from "./schema.js";
import { changed, type Scope, toQuery } from "./scope.js";
import { type Bytes, type CallOptions, sleep, type Transport } from "./transport.js";
import type { Manifest, ReportRun } from "./types.js";

/** What a file is of. Its scope is that of the resource's read, with `fields` and `sort`. */
export type Extract = { format?: components["schemas"]["ReportFormat"] } & (
  | { resource?: "events"; scope?: Scope }
  | { resource: "entities"; scope?: Scope<"listEntities"> }
  | { resource: "flows"; scope?: Scope<"listFlows"> }
  | { resource: "stats"; scope?: Scope<"getEventStats"> }
);

export interface RunOptions extends CallOptions {
  /** For how many seconds the result is kept. The default is 30 days. */
  expiresIn?: number;
  /** Makes a later call with the same extract return the same run. A call's own retries do that in any case. */
  idempotencyKey?: string;
}

export interface ProgressOptions extends CallOptions {
  onProgress?(rowsDone: number, rowsTotal: number): void;
}

/** Takes the next piece of a file, and is awaited. What it has got is provisional until the call returns. */
export type Sink = (piece: Uint8Array<ArrayBuffer>) => unknown;

const rangeBytes = 16 << 20; // what one request asks for, and so the most that a retry repeats

export const runPath = (id: string) => `/v1/report-runs/${encodeURIComponent(id)}`;

/** Members that an extract does not have go along, so that the server refuses a misplaced filter. */
export function toBody({ scope = {}, ...rest }: Extract) {
  const query = toQuery(scope);
  const filters = changed(query, { fields: null });
  if (filters.has("after_seq") && !filters.has("sort")) filters.set("sort", "seq");
  const lists = Object.fromEntries([...filters.keys()].map((name) => [name, filters.getAll(name)]));
  return { fields: query.get("fields")?.split(","), ...rest, scope: lists };
}

export function startRun(transport: Transport, extract: Extract, options: RunOptions): Promise<ReportRun> {
  const { expiresIn, idempotencyKey = randomText(), signal } = options;
  const body = { expires_in: expiresIn, ...toBody(extract) };
  return transport.json({ path: "/v1/report-runs", headers: { "Idempotency-Key": idempotencyKey }, body, signal });
}

export async function awaitRun(transport: Transport, id: string, options: ProgressOptions): Promise<ReportRun> {
  const { onProgress, signal } = options;
  for (const began = performance.now(); ; ) {
    const run = await transport.json<ReportRun>({ path: runPath(id), signal });
    onProgress?.(run.rows_done, run.rows_total);
    if (run.status === "succeeded") return run;
    if (run.error) throw new RequestError(run.error.code, run.error.detail);
    if (run.status === "canceled") throw new RequestError("canceled", `report run ${id} is canceled`);
    if (run.status !== "queued" && run.status !== "running") throw unexpected("the run has no known status");
    // The pauses grow with the wait, so they add little to a run of any length.
    await sleep(Math.min(20 + (performance.now() - began) / 50, 2000), signal);
  }
}

export async function download(transport: Transport, id: string, sink: Sink, signal?: AbortSignal): Promise<Manifest> {
  const manifest = await transport.json<Manifest>({ path: `${runPath(id)}/manifest`, signal });
  const file = new MeasuredFile(sink);
  while (file.bytes < manifest.bytes) {
    const size = Math.min(rangeBytes, manifest.bytes - file.bytes);
    const headers = { Range: `bytes=${file.bytes}-${file.bytes + size - 1}` };
    const piece = await transport.send({ path: `${runPath(id)}/result`, headers, signal }, (bytes) => bytes);
    if (piece.length !== size) throw unexpected(`it has ${piece.length} bytes of a range of ${size}`);
    await file.write(piece);
  }
  return file.check(manifest);
}

/** The line of JSON with which each answer of an export begins. */
interface Step {
  rows_done: number;
  rows_total: number;
  bytes: number;
  index?: string;
  cursor?: string;
  manifest?: Manifest;
}

export async function exportFile(
  transport: Transport,
  extract: Extract,
  sink: Sink,
  { onProgress, signal }: ProgressOptions,
): Promise<Manifest> {
  function split(answer: Bytes) {
    const end = answer.indexOf("\n".charCodeAt(0));
    const [step, piece] = [transport.parse<Step>(answer.subarray(0, end)), answer.subarray(end + 1)];
    if (piece.length < step.bytes) throw cutShort();
    return { ...step, piece };
  }
  const file = new MeasuredFile(sink);
  const indexes: string[] = [];
  let body: object = toBody(extract);
  for (let before = -1; ; ) {
    const step = await transport.send({ path: "/v1/exports", body, signal }, split);
    const { rows_done, rows_total, cursor } = step;
    await file.write(step.piece);
    if (step.manifest) return file.check(step.manifest);
    if (!cursor || !(rows_done > before)) throw incomplete(`the export stopped at ${rows_done} of ${rows_total} rows`);
    before = rows_done;
    onProgress?.(rows_done, rows_total);
    if (step.index) indexes.push(step.index);
    body = rows_done === rows_total ? { cursor, indexes } : { cursor };
  }
}

/** Measures what passes to a sink. Web Crypto cannot hash in pieces, and pages on plain HTTP lack it. */
class MeasuredFile {
  bytes = 0;
  readonly #hash = sha256.create();

  constructor(private readonly sink: Sink) {}

  async write(piece: Bytes) {
    this.bytes += piece.length;
    this.#hash.update(piece);
    await this.sink(piece);
  }

  /** Returns a manifest only if it describes what was written. */
  check(manifest: Manifest): Manifest {
    const sum = bytesToHex(this.#hash.digest());
    if (this.bytes === manifest.bytes && sum === manifest.sha256) return manifest;
    throw new RequestError(
      "digest_mismatch",
      `the file has ${this.bytes} bytes with SHA-256 ${sum}, and its manifest says ${manifest.bytes} bytes with ${manifest.sha256}`,
    );
  }
}
