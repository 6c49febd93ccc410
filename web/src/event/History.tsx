import type { AuditEvent } from "../api/types";
import { type Changes, change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useWalk } from "../state/useWalk";
import { SortSelect } from "../ui/controls";
import { nouns } from "../ui/format";
import { Listing } from "../ui/Listing";
import type { Column } from "../ui/Table";
import { EventTable } from "./EventTable";
import { Reveal, useReveal } from "./Reveal";

interface Props {
  own: Changes;
  columns: Column<AuditEvent>[];
  /** What Reveal adds: its name for the user, the only restricted fields that it reads, and their columns. */
  restricted: { what: string; fields: string[]; columns: Column<AuditEvent>[] };
}

/** The events of one entity or actor. */
export function History({ own, columns, restricted }: Props) {
  const reveal = useReveal(restricted.fields);
  const walk = useWalk("events", change(useSnapshot().scope, { ...own, fields: reveal.fields }));
  return (
    <div class="history">
      <Reveal reveal={reveal} what={restricted.what} />
      <Listing walk={walk} noun={nouns.events} controls={<SortSelect />}>
        <EventTable events={walk.items} columns={reveal.on ? [...columns, ...restricted.columns] : columns} />
      </Listing>
    </div>
  );
}
