import { Diff } from "../event/Diff";
import { Erased } from "../event/Erased";
import { eventColumns } from "../event/EventTable";
import { History } from "../event/History";
import { changeFields } from "../scope/fields";
import { useRead } from "../state/useRead";
import { count } from "../ui/format";
import { Loaded } from "../ui/states";
import type { BodyProps } from "./screen";

/** An address with no type may find entities of several, which share an id. */
export function EntityHistory({ own }: BodyProps) {
  const entities = useRead("/v1/entities", { limit: 0 });
  const { time, outcome, activity, entity, actor, flow } = eventColumns;
  return (
    <Loaded from={entities} lines={12}>
      {({ total_in_scope: n = 0 }) => (
        <>
          {n > 1 && <p class="notice">These are the events of {count(n)} entities that share an id.</p>}
          <History
            sort={own.sort}
            columns={[time, outcome, activity, ...(n > 1 ? [entity] : []), actor, flow]}
            restricted={{
              what: "Before and after values",
              fields: changeFields,
              columns: [
                {
                  title: "Change",
                  cell: (event) =>
                    event.erased ? <Erased event={event} fields={changeFields} /> : <Diff source={event.source} />,
                  kind: "long",
                },
              ],
            }}
          />
        </>
      )}
    </Loaded>
  );
}
