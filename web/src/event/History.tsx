import type { AuditEvent } from "../api/types";
import { useExportable } from "../state/exportable";
import { change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useWalk, type Walk } from "../state/useWalk";
import { SortSelect } from "../ui/controls";
import { nouns } from "../ui/format";
import { Listing } from "../ui/Listing";
import type { Column } from "../ui/Table";
import { EventTable } from "./EventTable";
import { inStoredOrder } from "./order";
import { Reveal, useReveal } from "./Reveal";

/** The events of a scope that no filter can select: how to tell them, how many there are, and why Export cannot. */
export interface Subset {
  has(event: AuditEvent): boolean;
  total: number;
  obstacle: string;
}

interface Props {
  sort?: string[];
  columns: Column<AuditEvent>[];
  /** What Reveal adds: its name for the user, the only restricted fields that it reads, and their columns. */
  restricted?: { what: string; fields: string[]; columns: Column<AuditEvent>[] };
  only?: Subset;
}

/** The events of one entity, actor or flow. */
export function History({ sort, columns, restricted, only }: Props) {
  const query = change(useSnapshot().scope, { sort });
  const reveal = useReveal(restricted?.fields ?? []);
  const all = useWalk("events", change(query, { fields: reveal.fields }));
  reveal.hideOn(all.items.length === 0 ? all.error : undefined);
  const walk = inStoredOrder(only ? narrow(all, only) : all, sort?.[0]);
  useExportable(only ? { obstacle: only.obstacle } : { resource: "events", query });

  return (
    <div class="history">
      {restricted && <Reveal reveal={reveal} what={restricted.what} />}
      <Listing walk={walk} noun={nouns.events} controls={<SortSelect />}>
        <EventTable events={walk.items} columns={[...columns, ...((reveal.on && restricted?.columns) || [])]} />
      </Listing>
    </div>
  );
}

function narrow(walk: Walk<AuditEvent>, { has, total }: Subset): Walk<AuditEvent> {
  const items = walk.items.filter(has);
  return { ...walk, items, total, whole: items.length === total };
}
