// A whole scope as one file, which the server makes and signs.
import { type Client, type Manifest, type ProgressOptions, RequestError, type Sink } from "auditapi";
import { change } from "../state/route";
import { withClient } from "./client";
import type { List } from "./types";

export interface Extract {
  resource: List;
  scope: URLSearchParams;
  fields: string | null;
  format: string;
}

export interface Extracted {
  file: Blob;
  manifest: Manifest;
}

export type Progress = (done: number, total: number) => void;

type Asked = Parameters<Client["startRun"]>[0];

const timeout = 120_000; // A piece of a file has up to 16 MiB.

/** Makes the file in a report run or, for a key that may read but not keep runs, as an export. */
export function extract({ scope, fields, ...what }: Extract, onProgress: Progress, signal: AbortSignal) {
  const asked = { ...what, scope: change(scope, { fields }) } as Asked;
  return collect(signal, async (client, keep) => {
    // This request is not aborted, or there might be a run that nobody could cancel.
    const run = await client.startRun(asked).catch((error) => {
      if (!(error instanceof RequestError && error.code === "forbidden")) throw error;
    });
    const options = { onProgress, signal };
    return run ? fromRun(client, run.id, keep, options) : client.export(asked, keep, options);
  });
}

/** Reads the file of a run that has succeeded. */
export const downloadRun = (id: string) =>
  collect(new AbortController().signal, (client, keep) => client.download(id, keep));

async function collect(
  signal: AbortSignal,
  read: (client: Client, keep: Sink) => Promise<Manifest>,
): Promise<Extracted> {
  const pieces: Blob[] = [];
  const manifest = await withClient({ timeout }, signal, (client) =>
    read(client, (piece) => pieces.push(new Blob([piece]))),
  );
  return { file: new Blob(pieces), manifest };
}

async function fromRun(client: Client, id: string, sink: Sink, options: ProgressOptions): Promise<Manifest> {
  try {
    await client.awaitRun(id, options);
  } catch (error) {
    client.cancelRun(id).catch(() => {}); // It may have ended meanwhile.
    throw error;
  }
  return client.download(id, sink, options);
}
