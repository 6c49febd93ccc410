import { useState } from "preact/hooks";
import { AlertOnThis } from "../operations/AlertOnThis";
import type { Screen } from "../screens/screen";
import { can, embedded, seesSystemLog } from "../state/access";
import type { Exportable } from "../state/exportable";
import { addValue } from "../state/route";
import { atHead, type Snapshot } from "../state/snapshot";
import { useKeys } from "../state/useListener";
import { Chip, Chips, Select } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { ExportDialog } from "./ExportDialog";
import { FieldPicker } from "./FieldPicker";
import { filters } from "./filters";
import { RangeDialog, rangeLabel } from "./RangeDialog";
import { ValuePicker } from "./ValuePicker";

interface Props {
  screen: Screen;
  asked: URLSearchParams;
  /** Absent while it is being taken, or if the server refuses the scope. */
  snapshot?: Snapshot;
  exportable?: Exportable;
  refresh(): void;
}

const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const logs = { "": "Event log", system: "System log" };
const zones = { "": "UTC", ...(localZone !== "UTC" && { [localZone]: localZone }) };

/** Shows every parameter of the scope, so that nothing narrows a screen unseen. */
export function ScopeBar({ screen, asked, snapshot, exportable, refresh }: Props) {
  const [dialog, setDialog] = useState<"range" | "filter" | "export">();
  const close = () => setDialog(undefined);
  const switchesLog = seesSystemLog() && !screen.subject && !screen.eventless;
  const shownApart = [
    "from",
    "to",
    "timezone",
    "as_of",
    "fingerprint",
    screen.subject,
    switchesLog && "log",
    !screen.unscoped && "filter",
  ];
  const chips = [...new Set(asked.keys())].filter((name) => !shownApart.includes(name));
  const asOf = `seq ${count(Number((snapshot?.scope ?? asked).get("as_of")))}`;

  useKeys(screen.unscoped ? {} : { t: () => setDialog("range"), f: () => setDialog("filter") });

  return (
    <section class="scope" aria-label="Scope">
      {!screen.unscoped && (
        <button type="button" class="range" title="Time range (t)" onClick={() => setDialog("range")}>
          {rangeLabel(asked, snapshot)}
        </button>
      )}
      {chips.map((name) => (
        <Chips key={name} name={name} />
      ))}
      {!screen.unscoped && (
        <button type="button" class="add" title="Add a filter (f)" onClick={() => setDialog("filter")}>
          + Filter
        </button>
      )}
      <div class="controls">
        {asked.has("as_of") ? (
          <Chip name="as of" value={asOf} without={atHead} />
        ) : (
          snapshot && !screen.eventless && <span class="muted desk">as of {asOf}</span>
        )}
        {switchesLog && <Select name="log" label="Log" options={logs} also={atHead} />}
        <Select name="timezone" label="Time zone" options={zones} />
        {!screen.eventless && seesSystemLog() && !embedded && (
          <AlertOnThis scope={asked} narrowing={screen.narrowing} />
        )}
        {!screen.eventless && (
          <button type="button" disabled={!exportable} onClick={() => setDialog("export")}>
            Export
          </button>
        )}
        <button type="button" title="Refresh (r)" onClick={refresh}>
          Refresh
        </button>
      </div>
      {dialog === "range" && <RangeDialog asked={asked} onClose={close} />}
      {dialog === "filter" && <FilterDialog screen={screen} asked={asked} onClose={close} />}
      {dialog === "export" && <ExportDialog shown={exportable} onClose={close} />}
    </section>
  );
}

function FilterDialog({ screen, asked, onClose }: { screen: Screen; asked: URLSearchParams; onClose(): void }) {
  const [field, setField] = useState<string>();
  // Another value for what names the screen's subject would add someone else's events.
  const naming = screen.subject === "entity_id" ? ["entity_id", "entity_type"] : [screen.subject];
  const fields = filters.filter((name) => !naming.includes(name) && (name !== "session_id" || can("restricted")));
  return (
    <Dialog title={field ? `Filter on ${field}` : "Add a filter"} onClose={onClose}>
      {field ? (
        <ValuePicker
          field={field}
          scope={asked}
          onPick={(value) => {
            onClose();
            addValue(field, value);
          }}
        />
      ) : (
        <FieldPicker fields={fields} scope={asked} onPick={setField} />
      )}
    </Dialog>
  );
}
