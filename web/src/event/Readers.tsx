import type { StoredEvent } from "../api/types";
import { holding } from "../scope/terms";
import { change, href } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useWalk } from "../state/useWalk";
import { count, counted } from "../ui/format";
import { Failure, Loading } from "../ui/states";
import { Text } from "../ui/Text";
import { Time } from "../ui/values";

/** Who has read an event's restricted values, by the system log. */
export function Readers({ id }: { id: string }) {
  const { scope } = useSnapshot();
  const filter = holding("context.ids", id).only;
  const reads = change(null, { log: "system", activity_type: "restricted_read", filter });
  const walk = useWalk("events", reads);
  const address = (record: StoredEvent) =>
    href("/events", reads, { timezone: scope.get("timezone"), event: record.id });

  return (
    <div class="readers">
      <ul>
        {walk.items.map((record) => (
          <li key={record.id}>
            <a href={address(record)}>
              <Time at={record.timestamp} />
            </a>{" "}
            {record.actor?.actor_type} <Text>{record.actor?.id}</Text>
            {record.metadata?.subject && (
              <>
                {" "}
                for <Text>{record.metadata.subject}</Text>
              </>
            )}
          </li>
        ))}
      </ul>
      {walk.busy && <Loading lines={1} />}
      {walk.error && <Failure error={walk.error} retry={walk.more} />}
      {walk.total !== undefined && (
        <p class="muted">
          {!walk.whole && `The latest ${count(walk.items.length)} of `}
          {counted(walk.total, ["read", "reads"])}
          {walk.purged && " whose records are retained"}. Reads of standard fields are not recorded.{" "}
          {!walk.whole && (
            <button type="button" onClick={walk.more}>
              Show more
            </button>
          )}
        </p>
      )}
    </div>
  );
}
