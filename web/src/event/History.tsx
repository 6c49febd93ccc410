import type { AuditEvent } from "../api/types";
import { useExportable } from "../state/exportable";
import { change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useWalk } from "../state/useWalk";
import { SortSelect } from "../ui/controls";
import { nouns } from "../ui/format";
import { Listing } from "../ui/Listing";
import type { Column } from "../ui/Table";
import { EventTable, eventOrder } from "./EventTable";
import { Reveal, useReveal } from "./Reveal";

interface Props {
  sort?: string[];
  columns: Column<AuditEvent>[];
  /** What Reveal adds: its name for the user, the only restricted fields that it reads, and their columns. */
  restricted?: { what: string; fields: string[]; columns: Column<AuditEvent>[] };
}

/** The events of one entity, actor or flow. */
export function History({ sort, columns, restricted }: Props) {
  const query = change(useSnapshot().scope, eventOrder(sort));
  const reveal = useReveal(restricted?.fields ?? []);
  const walk = useWalk("events", change(query, { fields: reveal.fields }));
  reveal.hideOn(walk.items.length === 0 ? walk.error : undefined);
  useExportable({ resource: "events", query });

  return (
    <div class="history">
      {restricted && <Reveal reveal={reveal} what={restricted.what} />}
      <Listing walk={walk} noun={nouns.events} controls={<SortSelect />}>
        <EventTable events={walk.items} columns={[...columns, ...((reveal.on && restricted?.columns) || [])]} />
      </Listing>
    </div>
  );
}
