import type { AuditEvent } from "../api/types";

/** Stands where the fields would, if an erasure has destroyed any of them. A blank would say that there was none. */
export function Erased({ event, fields }: { event: AuditEvent; fields: string[] }) {
  if (!event.erased?.some((path) => fields.includes(path))) return null;
  return (
    <em class="muted" title="An erasure has destroyed this value">
      Erased
    </em>
  );
}
