import { Diff } from "../event/Diff";
import { Erased } from "../event/Erased";
import { eventColumns } from "../event/EventTable";
import { History } from "../event/History";
import { useSnapshot } from "../state/snapshot";
import type { BodyProps } from "./screen";

const values = ["entity.before_value", "entity.after_value"];

export function EntityHistory({ own }: BodyProps) {
  const { time, outcome, activity, entity, actor, flow } = eventColumns;
  // Entities of several types may share an id.
  const oneType = useSnapshot().scope.getAll("entity_type").length === 1;
  return (
    <History
      own={own}
      columns={[time, outcome, activity, ...(oneType ? [] : [entity]), actor, flow]}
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
