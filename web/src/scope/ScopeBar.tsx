import { useState } from "preact/hooks";
import type { Screen } from "../screens/screen";
import { addValue } from "../state/route";
import { type Snapshot, unpinned } from "../state/snapshot";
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
  refresh(): void;
}

const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const zones = { "": "UTC", ...(localZone !== "UTC" && { [localZone]: localZone }) };

/** Shows every parameter of the scope, so that nothing narrows a screen unseen. */
export function ScopeBar({ screen, asked, snapshot, refresh }: Props) {
  const [dialog, setDialog] = useState<"range" | "filter" | "export">();
  const close = () => setDialog(undefined);
  const shownApart = ["from", "to", "timezone", "as_of", "fingerprint", screen.subject];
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
      {snapshot?.purged && <span class="caution">A purge may have removed events from this scope.</span>}
      <div class="controls">
        {asked.has("as_of") ? (
          <Chip name="as of" value={asOf} without={unpinned} />
        ) : (
          snapshot && <span class="muted desk">as of {asOf}</span>
        )}
        <Select name="timezone" label="Time zone" options={zones} />
        <button type="button" disabled={!snapshot} onClick={() => setDialog("export")}>
          Export
        </button>
        <button type="button" title="Refresh (r)" onClick={refresh}>
          Refresh
        </button>
      </div>
      {dialog === "range" && <RangeDialog asked={asked} onClose={close} />}
      {dialog === "filter" && <FilterDialog asked={asked} onClose={close} />}
      {dialog === "export" && snapshot && <ExportDialog screen={screen} scope={snapshot.scope} onClose={close} />}
    </section>
  );
}

function FilterDialog({ asked, onClose }: { asked: URLSearchParams; onClose(): void }) {
  const [field, setField] = useState<string>();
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
        <FieldPicker fields={filters} scope={asked} onPick={setField} />
      )}
    </Dialog>
  );
}
