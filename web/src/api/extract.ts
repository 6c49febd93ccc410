// A whole scope as one file, which the server makes and signs.
import { call } from "./client";
import { RequestError } from "./request";
import type { List, Manifest, ReportRun } from "./types";

export interface Extract {
  resource: List;
  scope: Record<string, string[]>;
  fields?: string[];
  format: string;
}

export interface Extracted {
  file: Blob;
  manifest: Manifest;
}

export type Progress = (done: number, total: number) => void;

const parsed = async <T>(body: Promise<Blob> | Blob): Promise<T> => JSON.parse(await (await body).text());

/** Makes the file in a report run or, for a key that may read but not keep runs, as an export. */
export async function extract(what: Extract, progress: Progress, signal: AbortSignal): Promise<Extracted> {
  // This request is not aborted, or there might be a run that nobody could cancel.
  const run = await parsed<ReportRun>(call("/v1/report-runs", undefined, what)).catch((error) => {
    if (!(error instanceof RequestError && error.code === "forbidden")) throw error;
  });
  const made = await (run ? fromRun(run, progress, signal) : fromExport(what, progress, signal));
  if (made.file.size !== made.manifest.bytes) {
    throw new RequestError("incomplete_read", `the file has ${made.file.size} bytes of ${made.manifest.bytes}`);
  }
  return made;
}

async function fromRun(run: ReportRun, progress: Progress, signal: AbortSignal): Promise<Extracted> {
  const path = `/v1/report-runs/${run.id}`;
  try {
    while (run.status === "queued" || run.status === "running") {
      progress(run.rows_done, run.rows_total);
      await new Promise((resolve) => setTimeout(resolve, 300));
      run = await parsed(call(path, signal));
    }
  } catch (error) {
    call(`${path}:cancel`, undefined, {}).catch(() => {}); // It may have ended meanwhile.
    throw error;
  }
  if (run.error) throw new RequestError(run.error.code, run.error.detail);
  progress(run.rows_done, run.rows_total);
  return { manifest: await parsed(call(`${path}/manifest`, signal)), file: await call(`${path}/result`, signal) };
}

interface Step {
  rows_done: number;
  rows_total: number;
  index?: string;
  cursor?: string;
  manifest?: Manifest;
}

async function fromExport(what: Extract, progress: Progress, signal: AbortSignal): Promise<Extracted> {
  const pieces: Blob[] = [];
  const indexes: string[] = [];
  for (let next: object = what; ; ) {
    const answer = await call("/v1/exports", signal, next);
    const end = new Uint8Array(await answer.arrayBuffer()).indexOf(10);
    const { rows_done, rows_total, index, cursor, manifest } = await parsed<Step>(answer.slice(0, end));
    pieces.push(answer.slice(end + 1));
    if (manifest) return { file: new Blob(pieces), manifest };
    progress(rows_done, rows_total);
    if (index) indexes.push(index);
    next = rows_done === rows_total ? { cursor, indexes } : { cursor };
  }
}
