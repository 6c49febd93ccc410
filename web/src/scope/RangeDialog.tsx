import { useRef, useState } from "preact/hooks";
import { go, here } from "../state/route";
import { atHead, type Snapshot } from "../state/snapshot";
import { Dialog } from "../ui/Dialog";
import { moment } from "../ui/format";
import { fieldText, submitted } from "../ui/forms";
import { readBound, writeBound } from "./bounds";

const presets = [
  { label: "Last 15 minutes", from: "-15m", to: null },
  { label: "Last hour", from: "-1h", to: null },
  { label: "Last 6 hours", from: "-6h", to: null },
  { label: "Last 24 hours", from: "-24h", to: null },
  { label: "Today", from: "today", to: null },
  { label: "Yesterday", from: "yesterday", to: "today" },
  { label: "Last 7 days", from: "-7d", to: null },
  { label: "Last 30 days", from: "-30d", to: null },
  { label: "All time", from: null, to: null },
];

/** A preset's name, or else the range's ends: resolved if there is a snapshot, and as written if not. */
export function rangeLabel(asked: URLSearchParams, snapshot?: Snapshot): string {
  const preset = presets.find(({ from, to }) => from === asked.get("from") && to === asked.get("to"));
  const [from, to] = ["from", "to"].map((name) => {
    const bound = (snapshot?.scope ?? asked).get(name);
    return snapshot && bound ? moment(bound, snapshot.zone) : bound;
  });
  return preset?.label ?? (from && to ? `${from} to ${to}` : from ? `Since ${from}` : `Before ${to}`);
}

export function RangeDialog({ asked, onClose }: { asked: URLSearchParams; onClose(): void }) {
  const zone = asked.get("timezone") ?? "UTC";
  const [fault, setFault] = useState<string>();
  function choose(from: string | null, to: string | null) {
    onClose();
    go(here({ from, to, ...atHead }));
  }
  function apply(form: FormData) {
    try {
      choose(readBound(fieldText(form, "from"), zone), readBound(fieldText(form, "to"), zone));
    } catch (error) {
      setFault((error as Error).message);
    }
  }

  return (
    <Dialog title="Time range" onClose={onClose}>
      <div class="presets">
        {presets.map(({ label, from, to }) => (
          <button key={label} type="button" onClick={() => choose(from, to)}>
            {label}
          </button>
        ))}
      </div>
      <form class="bounds" onSubmit={submitted(apply)} noValidate>
        <Bound name="from" label="From" absent="the beginning" initial={writeBound(asked.get("from"), zone)} />
        <Bound name="to" label="To (exclusive)" absent="no end" initial={writeBound(asked.get("to"), zone)} />
        <button type="submit" class="primary">
          Apply
        </button>
      </form>
      {fault && (
        <p class="problem" role="alert">
          {fault}
        </p>
      )}
      <p class="note">
        Such as <code>2026-03-04 09:15</code>, <code>2026-03-04</code>, <code>yesterday</code> or <code>-90m</code>.
        Times are in {zone}.
      </p>
    </Dialog>
  );
}

/** One end of the range: text, which the browser's own calendar can fill in. */
function Bound({ name, label, absent, initial }: Record<"name" | "label" | "absent" | "initial", string>) {
  const [text, setText] = useState(initial);
  const calendar = useRef<HTMLInputElement>(null);
  return (
    <div class="bound">
      <label>
        {label}
        <input
          name={name}
          value={text}
          placeholder={absent}
          autocomplete="off"
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <input
        ref={calendar}
        class="unseen"
        type="datetime-local"
        tabIndex={-1}
        aria-hidden="true"
        value={/^\d{4}-\d\d-\d\d \d\d:\d\d/.exec(text)?.[0].replace(" ", "T") ?? ""}
        onInput={(event) => setText(event.currentTarget.value.replace("T", " "))}
      />
      <button type="button" aria-label={`Pick the ${name} time`} onClick={() => calendar.current?.showPicker()}>
        Pick
      </button>
    </div>
  );
}
