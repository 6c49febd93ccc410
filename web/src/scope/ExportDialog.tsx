import { useEffect, useState } from "preact/hooks";
import { type Extract, type Extracted, extract } from "../api/extract";
import type { Saved } from "../element/messages";
import { embedded, eventFields, revealable } from "../state/access";
import type { Exportable } from "../state/exportable";
import { change } from "../state/route";
import { retained } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { optionsOf } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { count, counted, nouns } from "../ui/format";
import { fieldText, submitted } from "../ui/forms";
import { Failure } from "../ui/states";

export const formats = { csv: "CSV, for a spreadsheet", ndjson: "NDJSON, exact", parquet: "Parquet, exact" };

/** Exports all that a screen shows. Once started, it goes on whatever the screen does. */
export function ExportDialog({ shown, onClose }: { shown?: Exportable; onClose(): void }) {
  const [chosen, choose] = useState<Extract[]>();
  const resource = (chosen?.[0] ?? shown)?.resource;
  const queries = [shown?.query ?? []].flat();
  const purged = shown?.purged || queries[0]?.get("retained_only") === "true";
  const title = purged ? `Export the retained ${resource}` : `Export all ${resource} in scope`;
  return (
    <Dialog title={resource ? title : "Export"} holdsWork={!!chosen} onClose={onClose}>
      {chosen?.map((what, index) => {
        const part = chosen.length > 1 ? `-part-${index + 1}-of-${chosen.length}` : "";
        return <Making key={part} what={what} part={part} />;
      })}
      {!chosen && shown && <ExportForm {...shown} onStart={choose} />}
      <p class="note">
        {queries.length > 1 && `This takes ${queries.length} files, and each event is in one of them. `}
        {purged && "A purge may have removed events, so the file has only what is retained. "}
        Keep the manifest beside the file, and <code>auditapi verify FILE</code> proves it{" "}
        {purged ? "unchanged" : "whole"}.
      </p>
    </Dialog>
  );
}

function ExportForm({ resource, query, purged, onStart }: Exportable & { onStart(files: Extract[]): void }) {
  const restricted = revealable(["restricted"]);
  const start = (form: FormData) =>
    onStart(
      [query].flat().map((part) => ({
        resource,
        scope: change(part, purged ? retained : {}),
        fields: resource === "events" ? eventFields(form.has("restricted") ? restricted : []) : "all",
        format: fieldText(form, "format"),
      })),
    );
  return (
    <form class="export" onSubmit={submitted(start)}>
      <select name="format" aria-label="Format">
        {optionsOf(formats)}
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
function Making({ what, part }: { what: Extract; part: string }) {
  const [rows, setRows] = useState<[done: number, total: number]>();
  const made = useLoad("", (signal) => extract(what, (...now) => setRows(now), signal));
  if (made.error) return <Failure error={made.error} retry={made.retry} />;
  if (made.value) return <Downloads part={part} {...made.value} />;
  return (
    <div class="export">
      <progress value={rows?.[0]} max={rows?.[1]} />
      <span role="status">{rows ? `${count(rows[0])} of ${counted(rows[1], nouns[what.resource])}` : "Counting"}</span>
    </div>
  );
}

export function Downloads({ file, manifest, part = "" }: Extracted & { part?: string }) {
  const name = `${manifest.resource}-as-of-${manifest.as_of}${part}.${manifest.format}`;
  const [signed] = useState(() => new Blob([`${JSON.stringify(manifest, null, 2)}\n`], { type: "application/json" }));
  return (
    <div class="export">
      <Download
        name={name}
        content={file}
        label={`Save ${counted(manifest.count, nouns[manifest.resource])}${manifest.purged ? " retained" : ""}`}
        primary
      />
      <Download name={`${name}.manifest.json`} content={signed} label="Save the manifest" />
    </div>
  );
}

function Download(props: { name: string; content: Blob; label: string; primary?: boolean }) {
  const [href] = useState(() => URL.createObjectURL(props.content));
  useEffect(() => () => URL.revokeObjectURL(href), [href]);
  function throughHost(event: Event) {
    event.preventDefault();
    dispatchEvent(new CustomEvent<Saved>("save", { detail: { name: props.name, content: props.content } }));
  }
  return (
    <a
      onClick={embedded ? throughHost : undefined}
      class={props.primary ? "button primary" : "button"}
      href={href}
      download={props.name}
    >
      {props.label}
    </a>
  );
}
