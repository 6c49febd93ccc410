import type { Bucket } from "../api/types";
import { Diff } from "../event/Diff";
import { Erased } from "../event/Erased";
import { eventColumns } from "../event/EventTable";
import { History, type Subset } from "../event/History";
import { here } from "../state/route";
import { useRead } from "../state/useRead";
import { count } from "../ui/format";
import { Loaded } from "../ui/states";
import type { BodyProps } from "./screen";

const values = ["entity.before_value", "entity.after_value"];

/** Entities of several types may share an id, and `untyped` asks for the one that has no type. */
export function EntityHistory({ own }: BodyProps) {
  const types = useRead("/v1/stats/events", { group_by: "entity_type" });
  return (
    <Loaded from={types} lines={12}>
      {({ buckets }) => {
        const untyped = own.untyped?.[0] === "true";
        const only = untyped && buckets.some((bucket) => bucket.group) ? withNoType(buckets) : undefined;
        const mixed = !untyped && buckets.length > 1;
        return (
          <>
            {only && (
              <p class="muted">
                This is the entity with no type. <a href={here({ untyped: null })}>Others share its id.</a>
              </p>
            )}
            {mixed && <p class="notice">These are the events of {count(buckets.length)} entities that share an id.</p>}
            <Changes sort={own.sort} only={only} mixed={mixed} />
          </>
        );
      }}
    </Loaded>
  );
}

function withNoType(types: Bucket[]): Subset {
  return {
    has: (event) => !event.entity?.type,
    total: types.find((bucket) => !bucket.group)?.count ?? 0,
    obstacle: "No export can tell an entity with no type from the others that share its id. Export them together.",
  };
}

function Changes({ sort, only, mixed }: { sort?: string[]; only?: Subset; mixed: boolean }) {
  const { time, outcome, activity, entity, actor, flow } = eventColumns;
  return (
    <History
      sort={sort}
      only={only}
      columns={[time, outcome, activity, ...(mixed ? [entity] : []), actor, flow]}
      restricted={{
        what: "Before and after values",
        fields: values,
        columns: [
          {
            title: "Change",
            cell: (event) => (event.erased ? <Erased event={event} fields={values} /> : <Diff source={event.source} />),
            kind: "long",
          },
        ],
      }}
    />
  );
}
