import { useEffect, useState } from "preact/hooks";
import { type Extract, type Extracted, extract } from "../api/extract";
import type { List } from "../api/types";
import { ownOf, type Screen } from "../screens/screen";
import { change, currentRoute } from "../state/route";
import { useLoad } from "../state/useLoad";
import { Dialog } from "../ui/Dialog";
import { count, counted, nouns } from "../ui/format";
import { fieldText, submitted } from "../ui/forms";
import { Failure } from "../ui/states";

const formats = { csv: "CSV, for a spreadsheet", ndjson: "NDJSON, exact", parquet: "Parquet, exact" };
const lists: Record<string, List> = { "/entities": "entities", "/flows": "flows" };

/** Exports all of a screen's snapshot: its entities or flows if it lists those, and otherwise its events. */
export function ExportDialog(props: { screen: Screen; scope: URLSearchParams; onClose(): void }) {
  const [chosen, choose] = useState<Extract>();
  const resource = lists[props.screen.path] ?? "events";

  function start(form: FormData) {
    const own = ownOf(props.screen, currentRoute().query);
    const query = change(props.scope, resource === "events" ? { sort: own.sort } : own);
    choose({
      resource,
      scope: Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)])),
      fields: resource !== "events" ? ["all"] : form.has("restricted") ? ["standard", "restricted"] : undefined,
      format: fieldText(form, "format"),
    });
  }

  return (
    <Dialog title={`Export all ${resource} in scope`} onClose={props.onClose}>
      {chosen ? (
        <Making what={chosen} />
      ) : (
        <form class="export" onSubmit={submitted(start)}>
          <select name="format" aria-label="Format">
            {Object.entries(formats).map(([format, text]) => (
              <option key={format} value={format}>
                {text}
              </option>
            ))}
          </select>
          {resource === "events" && (
            <label class="toggle">
              <input type="checkbox" name="restricted" />
              With restricted values (recorded)
            </label>
          )}
          <button type="submit" class="primary">
            Start
          </button>
        </form>
      )}
      <p class="note">
        Keep the manifest beside the file, and <code>auditapi verify FILE</code> proves it whole.
      </p>
    </Dialog>
  );
}

/** Makes the file for as long as it is rendered. */
function Making({ what }: { what: Extract }) {
  const [rows, setRows] = useState<[done: number, total: number]>();
  const made = useLoad("", (signal) => extract(what, (...now) => setRows(now), signal));
  if (made.error) return <Failure error={made.error} retry={made.retry} />;
  if (made.value) return <Downloads what={what} {...made.value} />;
  return (
    <div class="export">
      <progress value={rows?.[0]} max={rows?.[1]} />
      <span role="status">{rows ? `${count(rows[0])} of ${counted(rows[1], nouns[what.resource])}` : "Counting"}</span>
    </div>
  );
}

function Downloads({ what, file, manifest }: { what: Extract } & Extracted) {
  const name = `${what.resource}-as-of-${manifest.as_of}.${what.format}`;
  const [signed] = useState(() => new Blob([`${JSON.stringify(manifest, null, 2)}\n`], { type: "application/json" }));
  return (
    <div class="export">
      <Download name={name} content={file} label={`Save ${counted(manifest.count, nouns[what.resource])}`} primary />
      <Download name={`${name}.manifest.json`} content={signed} label="Save the manifest" />
    </div>
  );
}

function Download(props: { name: string; content: Blob; label: string; primary?: boolean }) {
  const [href] = useState(() => URL.createObjectURL(props.content));
  useEffect(() => () => URL.revokeObjectURL(href), [href]);
  return (
    <a class={props.primary ? "button primary" : "button"} href={href} download={props.name}>
      {props.label}
    </a>
  );
}
