import type { ComponentChildren } from "preact";
import { RequestError } from "../api/request";
import { go, here } from "../state/route";
import { unpinned } from "../state/snapshot";
import type { Load } from "../state/useLoad";

/** Shows a load's placeholder, its error or its value. */
export function Loaded<T>(props: { from: Load<T>; lines: number; children(value: T): ComponentChildren }) {
  const { value, error, retry } = props.from;
  if (error) return <Failure error={error} retry={retry} />;
  return value === undefined ? <Loading lines={props.lines} /> : props.children(value);
}

export function Loading({ lines }: { lines: number }) {
  return <div class="loading" role="status" aria-label="Loading" style={{ "--lines": lines }} />;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** The empty state of a scope, with the way to widen it. */
export function NothingInScope({ what }: { what: string }) {
  const allTime = here({ from: null, to: null });
  return (
    <Empty title={`No ${what} in this scope`}>{allTime !== here({}) && <a href={allTime}>Search all time</a>}</Empty>
  );
}

export function Failure({ error, retry }: { error: Error; retry?(): void }) {
  const code = error instanceof RequestError ? error.code : error.name;
  const released = here(unpinned);
  const gone = code === "log_rewound";
  return (
    <div class="problem" role="alert">
      <p>
        <span>{error.message}</span> <code>{code}</code>
      </p>
      {gone && (
        <button type="button" onClick={() => (released === here({}) ? location.reload() : go(released))}>
          Read the log as it is now
        </button>
      )}
      {!gone && retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}
