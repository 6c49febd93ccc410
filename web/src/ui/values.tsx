import type { FlowStatus, Outcome, OutcomeCounts } from "../api/types";
import { useSnapshot } from "../state/snapshot";
import { count, duration, percent, wallClock } from "./format";

/** In the order in which they stack: failures lie on the axis, where they are easiest to compare. */
export const outcomes: Outcome[] = ["failure", "pending", "unknown", "success"];

export const outcomeOf = { completed: "success", failed: "failure", unfinished: "pending" } as const;

/** An outcome or a flow's status, by shape and word as well as colour. */
export function Status({ of }: { of?: Outcome | FlowStatus }) {
  if (!of) return null;
  return <span class={`status is-${of in outcomeOf ? outcomeOf[of as FlowStatus] : of}`}>{of}</span>;
}

/** A timestamp in the screen's zone, to the millisecond. Its tooltip has all of it. */
export function Time({ at }: { at?: string }) {
  const { zone } = useSnapshot();
  if (!at) return null;
  const [date, clock] = wallClock(at, zone);
  return (
    <time dateTime={at} title={at}>
      <span class="muted">{date}</span> {clock}
      <span class="muted">{/\.\d{3}/.exec(at)?.[0]}</span>
    </time>
  );
}

export const microseconds = (us?: number) => (us === undefined ? "–" : duration(us / 1000));

/** A number that opens what it counts. Zero opens nothing, and nor does a number with no address. */
export function Count({ n, href, tone }: { n: number; href?: string; tone?: Outcome }) {
  if (n === 0 || !href) return <span class={n === 0 ? "muted" : undefined}>{count(n)}</span>;
  return (
    <a class={`count ${tone ?? ""}`} href={href}>
      {count(n)}
    </a>
  );
}

/** A bar of outcomes, or of one neutral amount, on which `full` takes the whole width. */
export function Bar({ parts, full }: { parts: Partial<OutcomeCounts> | number; full: number }) {
  const segments =
    typeof parts === "number" ? [["amount", parts] as const] : outcomes.map((o) => [o, parts[o]] as const);
  return (
    <span class="bar-track" aria-hidden="true">
      {segments.map(
        ([name, n]) => !!n && <i key={name} class={`is-${name}`} style={{ width: `${(100 * n) / full}%` }} />,
      )}
    </span>
  );
}

export function FailureRate({ outcomes: { failure }, of }: { outcomes: OutcomeCounts; of: number }) {
  return <span class={failure ? undefined : "muted"}>{percent(failure, of)}</span>;
}
