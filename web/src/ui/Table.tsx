import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Narrow } from "../scope/Narrow";
import type { Term } from "../scope/terms";
import { openRow } from "./rows";

export interface Column<T> {
  title: string;
  /** Shown over a `bar` column, whose title is only for screen readers. */
  scale?: ComponentChildren;
  cell(row: T): ComponentChildren;
  /** The condition that selects the events with the cell's value. */
  term?(row: T): Term | undefined;
  /** `number` aligns right, `bar` takes the spare width, `long` wraps, and `minor` gives way when space is short. */
  kind?: "number" | "bar" | "long" | "actions" | "minor" | "number minor";
}

interface Props<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  rowKey(row: T): string;
  rowClass?(row: T): string;
}

export function Table<T>({ label, columns, rows, rowKey, rowClass }: Props<T>) {
  return (
    <div class="scroll">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind, scale }) => (
              <th key={title} class={kind} scope="col">
                <span class={kind === "bar" || kind === "actions" ? "unseen" : undefined}>{title}</span>
                {scale}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} class={`row ${rowClass?.(row) ?? ""}`} onClick={openRow}>
              {columns.map((column) => (
                <Cell key={column.title} column={column} row={row} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A value's links are there only under the pointer or the focus, since a long list would have thousands. */
function Cell<T>({ column: { title, kind, cell, term }, row }: { column: Column<T>; row: T }) {
  const [near, setNear] = useState(false);
  const watching = term && {
    onPointerEnter: (event: PointerEvent) => setNear(event.pointerType !== "touch"),
    onPointerLeave: () => setNear(false),
    onFocusIn: ({ target }: FocusEvent) => (target as Element).matches(":focus-visible") && setNear(true),
    onFocusOut: ({ currentTarget, relatedTarget }: FocusEvent) =>
      setNear((currentTarget as Element).contains(relatedTarget as Node | null)),
  };
  return (
    <td class={kind} data-title={title} {...watching}>
      {cell(row)}
      {near && <Narrow term={term?.(row)} />}
    </td>
  );
}
