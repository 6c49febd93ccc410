import type { EntitySummary } from "../api/types";
import { EntityLink } from "../event/links";
import { and, holding, lacking } from "../scope/terms";
import { seesWholeEntities } from "../state/access";
import { useExportable } from "../state/exportable";
import { type Changes, change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useWalk } from "../state/useWalk";
import { SortSelect, Toggle } from "../ui/controls";
import { nouns } from "../ui/format";
import { Listing } from "../ui/Listing";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { Count, Time } from "../ui/values";
import type { BodyProps } from "./screen";

export function Entities({ own }: BodyProps) {
  const { scope, link } = useSnapshot();
  const query = change(scope, own);
  const walk = useWalk("entities", change(query, { fields: "all" }));
  useExportable({ resource: "entities", query, purged: walk.purged });

  const events = ({ type, id }: EntitySummary, changes?: Changes) =>
    link("/events", {
      ...(type ? { entity_type: type } : and(scope, lacking("entity.type").only)),
      entity_id: id,
      ...changes,
    });
  const columns: Column<EntitySummary>[] = [
    {
      title: "Entity",
      cell: (entity) => <EntityLink entity={entity} opens />,
      term: (entity) => holding("entity.id", entity.id),
    },
    {
      title: "Type",
      cell: (entity) => <Text>{entity.type}</Text>,
      term: (entity) => holding("entity.type", entity.type),
    },
    { title: "First in scope", cell: (entity) => <Time at={entity.first_timestamp} />, kind: "minor" },
    { title: "Last in scope", cell: (entity) => <Time at={entity.last_timestamp} /> },
    { title: "Events", cell: (entity) => <Count n={entity.event_count ?? 0} href={events(entity)} />, kind: "number" },
    {
      title: "Failures",
      cell: (entity) => (
        <Count n={entity.failure_count ?? 0} href={events(entity, { outcome: "failure" })} tone="failure" />
      ),
      kind: "number",
    },
  ];

  const controls = (
    <>
      {seesWholeEntities() && <Toggle name="unrecovered" label="Failed and never recovered" />}
      <SortSelect more={{ "-failure_count": "Most failures first", "-event_count": "Most events first" }} />
    </>
  );
  return (
    <Listing walk={walk} noun={nouns.entities} controls={controls}>
      <Table label="Entities" columns={columns} rows={walk.items} rowKey={({ sort_key }) => sort_key.id} />
    </Listing>
  );
}
