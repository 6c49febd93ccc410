import { useEffect, useState } from "preact/hooks";
import { type Extract, type Extracted, extract } from "../api/extract";
import { eventFields, revealable } from "../state/access";
import type { Exportable, ShownList } from "../state/exportable";
import { change } from "../state/route";
import { retained } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { Dialog } from "../ui/Dialog";
import { count, counted, nouns } from "../ui/format";
import { fieldText, submitted } from "../ui/forms";
import { Failure } from "../ui/states";

const formats = { csv: "CSV, for a spreadsheet", ndjson: "NDJSON, exact", parquet: "Parquet, exact" };

/** Exports all that a screen shows. Once started, it goes on whatever the screen does. */
export function ExportDialog({ shown, onClose }: { shown?: Exportable; onClose(): void }) {
  const [chosen, choose] = useState<Extract>();
  const list = shown && "resource" in shown ? shown : undefined;
  const resource = (chosen ?? list)?.resource;
  const purged = list?.purged || list?.query.get("retained_only") === "true";
  const title = purged ? `Export the retained ${resource}` : `Export all ${resource} in scope`;
  return (
    <Dialog title={resource ? title : "Export"} holdsWork={!!chosen} onClose={onClose}>
      {chosen ? <Making what={chosen} /> : list && <ExportForm {...list} onStart={choose} />}
      <p class="note">
        {shown && "obstacle" in shown && !chosen ? (
          shown.obstacle
        ) : (
          <>
            {purged && "A purge may have removed events, so the file has only what is retained. "}
            Keep the manifest beside the file, and <code>auditapi verify FILE</code> proves it{" "}
            {purged ? "unchanged" : "whole"}.
          </>
        )}
      </p>
    </Dialog>
  );
}

function ExportForm({ resource, query, purged, onStart }: ShownList & { onStart(what: Extract): void }) {
  const restricted = revealable(["restricted"]);
  const start = (form: FormData) =>
    onStart({
      resource,
      scope: change(query, purged ? retained : {}),
      fields: resource === "events" ? eventFields(form.has("restricted") ? restricted : []) : "all",
      format: fieldText(form, "format"),
    });
  return (
    <form class="export" onSubmit={submitted(start)}>
      <select name="format" aria-label="Format">
        {Object.entries(formats).map(([format, text]) => (
          <option key={format} value={format}>
            {text}
          </option>
        ))}
      </select>
      {resource === "events" && restricted.length > 0 && (
        <label class="toggle">
          <input type="checkbox" name="restricted" />
          With restricted values (recorded)
        </label>
      )}
      <button type="submit" class="primary">
        Start
      </button>
    </form>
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
      <Download
        name={name}
        content={file}
        label={`Save ${counted(manifest.count, nouns[what.resource])}${manifest.purged ? " retained" : ""}`}
        primary
      />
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
