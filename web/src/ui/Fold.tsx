import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** A section that is closed at first, and costs nothing until it is opened. */
export function Fold({ summary, children }: { summary: ComponentChildren; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}
