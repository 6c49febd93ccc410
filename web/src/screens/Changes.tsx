import type { EntitySummary, PathStats } from "../api/types";
import { EntityLink } from "../event/links";
import { OnReveal } from "../event/Reveal";
import { changeFields } from "../scope/fields";
import { and, changing, holding } from "../scope/terms";
import { useExportable } from "../state/exportable";
import { change, here } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useRead } from "../state/useRead";
import { useWalk } from "../state/useWalk";
import { Select } from "../ui/controls";
import { count, counted, nouns, percent } from "../ui/format";
import { Listing } from "../ui/Listing";
import { Panel } from "../ui/Panel";
import { Empty, Loaded, PurgedBeyondScope, Unjudged } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { useFirst } from "../ui/useFirst";
import { Bar, Time } from "../ui/values";
import type { BodyProps } from "./screen";

const windows = { "10m": "Within 10 minutes", "": "Within an hour", "1d": "Within a day", "7d": "Within a week" };
const wholeValue = "the whole value";

/** What was changed, whether failures followed, and what changed with no event. */
export function Changes({ own }: BodyProps) {
  return (
    <OnReveal what="Changes and drift come from before and after values, which" fields={changeFields}>
      <ChangedPaths window={own.window} />
      <Drifted />
    </OnReveal>
  );
}

function ChangedPaths({ window }: { window?: string[] }) {
  const { scope, link } = useSnapshot();
  const stats = useRead("/v1/stats/changes", { window });
  const paths = stats.value?.paths ?? [];
  const [rows, more] = useFirst(paths, 20);
  const columns: Column<PathStats>[] = [
    {
      title: "Path",
      term: ({ path }) => (path ? changing(path) : undefined),
      cell: ({ path }) =>
        path ? (
          <a class="open plain activity" href={link("/events", and(scope, changing(path).only))}>
            <Text>{path}</Text>
          </a>
        ) : (
          <span class="muted">{wholeValue}</span>
        ),
    },
    { title: "Share", cell: ({ changes }) => <Bar parts={changes} full={paths[0]?.changes ?? 1} />, kind: "bar" },
    { title: "Changes", cell: ({ changes }) => count(changes), kind: "number" },
    { title: "Entities", cell: ({ entities }) => count(entities), kind: "number minor" },
    { title: "Failed before", cell: ({ before }) => <Failed {...before} />, kind: "number" },
    {
      title: "Failed after",
      cell: ({ before, after }) => <Failed {...after} worse={(after.failure_rate ?? 0) > (before.failure_rate ?? 1)} />,
      kind: "number",
    },
  ];
  const aside = (
    <>
      <p class="muted">{stats.value && counted(paths.length, nouns.changes)}</p>
      <PurgedBeyondScope answer={stats.value} />
      <div class="controls">
        <span class="muted desk">The changed entities' other events</span>
        <Select name="window" label="Window" options={windows} />
      </div>
    </>
  );
  return (
    <Panel class="breakdown" title="Changed paths" aside={aside}>
      <Unjudged answer={stats.value} />
      <Loaded from={stats} lines={6}>
        {() =>
          paths.length ? (
            <Table label="Changed paths" columns={columns} rows={rows} rowKey={({ path }) => path} />
          ) : (
            <Empty title="No event in this scope changes a value" />
          )
        }
      </Loaded>
      {more}
    </Panel>
  );
}

function Failed({ failures, count: n, worse }: PathStats["before"] & { worse?: boolean }) {
  return (
    <>
      <span class={worse ? "failure" : undefined}>{percent(failures, n)}</span>{" "}
      {n > 0 && <span class="muted whole">of {count(n)}</span>}
    </>
  );
}

const driftColumns: Column<EntitySummary>[] = [
  {
    title: "Entity",
    cell: (entity) => <EntityLink entity={entity} opens />,
    term: ({ id }) => holding("entity.id", id),
  },
  { title: "Type", cell: ({ type }) => <Text>{type}</Text>, term: ({ type }) => holding("entity.type", type) },
  { title: "Times", cell: ({ drift }) => count(drift?.count ?? 0), kind: "number" },
  {
    title: "Last drifted at",
    cell: ({ drift }) => (
      <Text>{`${drift?.paths.map((path) => path || wholeValue).join(", ")}${drift?.more_paths ? ", and more" : ""}`}</Text>
    ),
    kind: "long",
  },
  {
    title: "Seen in",
    cell: ({ drift, sort_key }) => (
      <a href={here({ event: drift?.event_id })}>
        <Time at={sort_key.timestamp} />
      </a>
    ),
  },
  { title: "Since", cell: ({ drift }) => <a href={here({ event: drift?.previous_event_id })}>the event before</a> },
];

function Drifted() {
  const query = change(useSnapshot().scope, { drifted: "true" });
  const walk = useWalk("entities", query);
  useExportable({ resource: "entities", query, purged: walk.purged });
  return (
    <>
      <p class="muted">
        An entity has drifted if an event's before value is not the previous after value: something changed it, and left
        no event. {walk.purged && <span class="caution">A purge of the event in between looks the same.</span>}
      </p>
      <Unjudged answer={walk} />
      <Listing walk={walk} noun={["drifted entity", "drifted entities"]}>
        <Table
          label="Drifted entities"
          columns={driftColumns}
          rows={walk.items}
          rowKey={({ sort_key }) => sort_key.id}
        />
      </Listing>
    </>
  );
}
