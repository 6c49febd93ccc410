// What the tables of alerts, schedules and streams share.
import type { ComponentChildren } from "preact";
import { send } from "../api/client";
import type { Destination, Outcome, Recipient } from "../api/types";
import { seesSystemLog } from "../state/access";
import { change, here, href } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import type { Load } from "../state/useLoad";
import { count } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Empty, Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { useFirst } from "../ui/useFirst";
import type { Action } from "./Action";
import { addressOf } from "./fields";

export interface SectionProps {
  open(action: Action): void;
  /** How each address of notices is doing, by its id. */
  destinations?: Map<string, Destination>;
}

const tones: Record<string, Outcome> = {
  ok: "success",
  active: "success",
  delivered: "success",
  paused: "unknown",
  discarded: "unknown",
  purged: "unknown",
  pending: "pending",
  unknown: "pending",
};

/** A state that is not known to be harmless is drawn as a failure. */
const toneOf = (state: string) => tones[state] ?? "failure";

export function State({ state, reason }: { state: string; reason?: string }) {
  return (
    <>
      <span class={`status is-${toneOf(state)}`}>{state}</span>
      {reason && (
        <p class="muted">
          <Text>{reason}</Text>
        </p>
      )}
    </>
  );
}

interface Props<T> {
  title: string;
  empty: string;
  from: Load<T[]>;
  columns: Column<T>[];
  adder: ComponentChildren;
}

/** All the items of one kind, those in trouble first. */
export function Section<T extends { id: string; state: string }>({ title, empty, from, columns, adder }: Props<T>) {
  const urgency = ({ state }: T) => ["failure", "pending", "unknown", "success"].indexOf(toneOf(state));
  const all = from.value?.toSorted((a, b) => urgency(a) - urgency(b)) ?? [];
  const [rows, more] = useFirst(all, 20);
  const states = [...Map.groupBy(all, ({ state }) => state)].map(([state, some]) => `${count(some.length)} ${state}`);
  const aside = (
    <>
      <p class="muted">{states.join(", ")}</p>
      <div class="controls">{adder}</div>
    </>
  );
  return (
    <Panel class="listing operations" title={title} aside={aside}>
      <Loaded from={from} lines={2}>
        {() =>
          all.length ? (
            <Table label={title} columns={columns} rows={rows} rowKey={({ id }) => id} />
          ) : (
            <Empty title={empty} />
          )
        }
      </Loaded>
      {more}
    </Panel>
  );
}

/** A scope in words, which opens its events, or another screen that takes its parameters. */
export function ScopeLink({
  scope,
  log,
  screen = "/events",
}: {
  scope: Record<string, string[]>;
  log?: string;
  screen?: string;
}) {
  const query = change(null, { ...(log === "system" && { log }), ...scope });
  const parts = [...new Set(query.keys())].map(
    (name) => `${name === "filter" ? "" : `${name} `}${query.getAll(name).join(" or ")}`,
  );
  return (
    <a
      href={href(screen, query, {
        ...(scope.final_step && { final_step: scope.final_step }),
        timezone: useSnapshot().scope.get("timezone"),
      })}
    >
      <Text>{parts.join("; ") || "every event"}</Text>
    </a>
  );
}

/** Each address of an alert or a schedule, with any trouble in reaching it. It opens the deliveries of the notices. */
export function Recipients({
  id,
  to,
  destinations,
}: { id: string; to: Recipient[] } & Pick<SectionProps, "destinations">) {
  if (to.length === 0) return <span class="muted">the system log only</span>;
  return to.map(({ destination, ...address }) => {
    const { state = "active", deliveries } = destinations?.get(destination) ?? {};
    return (
      <p key={destination}>
        <a href={here({ destination, sender: id })} title="Its deliveries">
          <Text>{addressOf(address)}</Text>
        </a>
        {state !== "active" && <span class="error-code">{state}</span>}
        {!!deliveries?.parked && (
          <a class="error-code" href={here({ destination, state: "parked" })}>
            {count(deliveries.parked)} parked
          </a>
        )}
      </p>
    );
  });
}

export function HistoryLink({ type, id }: { type: string; id: string }) {
  const timezone = useSnapshot().scope.get("timezone");
  if (!seesSystemLog()) return null;
  return (
    <a class="button" href={href("/events", null, { log: "system", entity_type: type, entity_id: id, timezone })}>
      History
    </a>
  );
}

/** An action that needs no more than a yes. */
export function confirmed(verb: string, what: string, effect: string, ...request: Parameters<typeof send>): Action {
  return { title: `${verb} ${what}`, verb, body: <p>{effect}</p>, run: async () => void (await send(...request)) };
}
