import type { ComponentChildren } from "preact";
import { openRow } from "./rows";

export interface Column<T> {
  title: string;
  /** Shown over a `bar` column, whose title is only for screen readers. */
  scale?: ComponentChildren;
  cell(row: T): ComponentChildren;
  /** `number` aligns right, `bar` takes the spare width, `long` wraps, and `minor` gives way when space is short. */
  kind?: "number" | "bar" | "long" | "minor" | "number minor";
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
                <span class={kind === "bar" ? "unseen" : undefined}>{title}</span>
                {scale}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} class={`row ${rowClass?.(row) ?? ""}`} onClick={openRow}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} class={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
