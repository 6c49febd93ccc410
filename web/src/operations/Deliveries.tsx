import { useState } from "preact/hooks";
import { getPage } from "../api/client";
import type { Delivery, Page } from "../api/types";
import { change, go, here } from "../state/route";
import { pageSize } from "../state/useWalk";
import { Select } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { count, counted } from "../ui/format";
import { Empty, Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { Time } from "../ui/values";
import { ActionButton } from "./Action";
import { usePolled } from "./load";
import { confirmed, type SectionProps, State } from "./parts";

interface Props extends SectionProps {
  /** The id of a stream, or else that of a destination of notices and of their sender. */
  stream?: string;
  destination?: string;
  sender?: string;
  state?: string;
}

const states = {
  "": "Any state",
  pending: "Pending",
  parked: "Parked",
  delivered: "Delivered",
  discarded: "Discarded",
};
const noun = ["delivery", "deliveries"] as const;

export function Deliveries({ stream, destination = "", sender, state, open }: Props) {
  const path =
    `/v1/${stream ? "webhooks" : "destinations"}/${encodeURIComponent(stream ?? destination)}/deliveries` as const;
  const [pages, setPages] = useState(1);
  const first = change(null, { sender, state, limit: pageSize, include_total: "false" });
  const list = usePolled(`${path}?${first} ${pages}`, async (signal) => {
    const items: Delivery[] = [];
    let cursor: string | null = null;
    for (let page = 0; page < pages && (page === 0 || cursor); page++) {
      const answer: Page<Delivery> = await getPage(path, change(first, { cursor }), signal);
      items.push(...answer.items);
      cursor = answer.next_cursor;
    }
    return { items, whole: !cursor };
  });

  const button = (verb: "Retry" | "Discard", what: string, target: string, label?: string) => {
    const effect = verb === "Retry" ? "Its attempts start afresh, at once." : "It will never be sent.";
    const action = confirmed(
      verb,
      what,
      `${effect} The system log says who did this.`,
      "POST",
      `${path}${target}:${verb.toLowerCase()}`,
    );
    return <ActionButton action={action} open={open} label={label} />;
  };
  const columns: Column<Delivery>[] = [
    { title: "What", cell: (delivery) => <Text>{contentOf(delivery)}</Text> },
    { title: "State", cell: (delivery) => <State state={delivery.state} reason={delivery.last_error} /> },
    { title: "Queued", cell: (delivery) => <Time at={delivery.queued_at} />, kind: "minor" },
    { title: "Attempts", cell: (delivery) => count(delivery.attempts), kind: "number" },
    {
      title: "Actions",
      cell: ({ seq, state }) => (
        <>
          {state !== "purged" && button("Retry", `delivery ${seq}`, `/${seq}`)}{" "}
          {["pending", "parked"].includes(state) && button("Discard", `delivery ${seq}`, `/${seq}`)}
        </>
      ),
      kind: "actions",
    },
  ];

  const { items = [], whole } = list.value ?? {};
  return (
    <Dialog title="Deliveries" onClose={() => go(here({ stream: null, destination: null, sender: null, state: null }))}>
      <div class="listing operations deliveries">
        <header>
          <p role="status" class="extent">
            {list.value && (whole ? counted(items.length, noun) : `The oldest ${counted(items.length, noun)}`)}
          </p>
          <div class="controls">
            {/* These reach every sender's notices, which a list of one sender's does not show. */}
            {!sender &&
              items.some(({ state }) => state === "parked") &&
              button("Retry", "each parked delivery", "", "Retry all parked")}
            <Select name="state" label="State" options={states} />
          </div>
        </header>
        <Loaded from={list} lines={4}>
          {() =>
            items.length ? (
              <Table label="Deliveries" columns={columns} rows={items} rowKey={({ seq }) => String(seq)} />
            ) : (
              <Empty title="None is kept in this state" />
            )
          }
        </Loaded>
        {list.value && !whole && (
          <button type="button" class="quiet more" onClick={() => setPages(2 * pages)}>
            Show more
          </button>
        )}
      </div>
    </Dialog>
  );
}

const contentOf = ({ subject, seq, events, through_seq = seq }: Delivery) =>
  subject ?? (events ? `${count(events)} events, seq ${count(seq)} to ${count(through_seq)}` : `seq ${count(seq)}`);
