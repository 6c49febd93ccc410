import { RequestError } from "auditapi";
import type { ComponentChildren } from "preact";
import { type Changes, go, here } from "../state/route";
import { atHead, retainedNow, useSnapshot } from "../state/snapshot";
import type { Load } from "../state/useLoad";
import { counted, nouns } from "./format";
import { Text } from "./Text";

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
  const title = useSnapshot().purged ? `No ${what} are retained in this scope` : `No ${what} in this scope`;
  return <Empty title={title}>{allTime !== here({}) && <a href={allTime}>Search all time</a>}</Empty>;
}

/** Says that an answer overlaps a purge, where its screen's scope does not. */
export function PurgedBeyondScope({ answer }: { answer?: { purged?: boolean } }) {
  const { purged } = useSnapshot();
  return answer?.purged && !purged ? <p class="caution">These figures may lack events that were purged.</p> : null;
}

/** Says that an answer depends on values that are gone. */
export function Unjudged({ answer }: { answer?: { unjudged?: number } }) {
  if (!answer?.unjudged) return null;
  return (
    <p class="notice" role="note">
      An erasure has destroyed values that this depends on, so {counted(answer.unjudged, nouns.events)} could not be
      judged.
    </p>
  );
}

/** The ways on from a snapshot that is gone, by the problem's code. */
const waysOn: Record<string, { label: string; changes: Changes } | undefined> = {
  log_rewound: { label: "Read the log as it is now", changes: atHead },
  erased: { label: "Read the log as it is now", changes: atHead },
  purged: { label: "Show what is retained", changes: retainedNow },
};

const visit = (address: string) => (address === here({}) ? location.reload() : go(address));

export function Failure({ error, retry }: { error: Error; retry?(): void }) {
  const code = error instanceof RequestError ? error.code : "";
  const gone = waysOn[code];
  return (
    <div class="problem" role="alert">
      <p>
        <Text>{error.message}</Text> <code>{code}</code>
      </p>
      {gone && (
        <button type="button" onClick={() => visit(here(gone.changes))}>
          {gone.label}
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
