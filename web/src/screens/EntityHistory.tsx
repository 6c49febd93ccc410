import { Diff } from "../event/Diff";
import { eventColumns } from "../event/EventTable";
import { History } from "../event/History";
import { useSnapshot } from "../state/snapshot";
import type { BodyProps } from "./screen";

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
        fields: ["entity.before_value", "entity.after_value"],
        columns: [{ title: "Change", cell: (event) => <Diff source={event.source} />, kind: "long" }],
      }}
    />
  );
}
