import { go, here } from "../state/route";
import { type Snapshot, unpinned } from "../state/snapshot";
import { Dialog } from "../ui/Dialog";
import { moment } from "../ui/format";
import { fieldText, submitted } from "../ui/forms";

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
  function choose(from: string | null, to: string | null) {
    onClose();
    go(here({ from, to, ...unpinned }));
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
      <form
        class="bounds"
        onSubmit={submitted((form) => choose(fieldText(form, "from") || null, fieldText(form, "to") || null))}
      >
        <label>
          From
          <input name="from" defaultValue={asked.get("from") ?? ""} placeholder="the beginning" autocomplete="off" />
        </label>
        <label>
          To (exclusive)
          <input name="to" defaultValue={asked.get("to") ?? ""} placeholder="no end" autocomplete="off" />
        </label>
        <button type="submit" class="primary">
          Apply
        </button>
      </form>
      <p class="note">
        Such as <code>-90m</code>, <code>yesterday</code>, <code>2026-03-04</code> or <code>2026-03-04T09:15:00Z</code>.
      </p>
    </Dialog>
  );
}
