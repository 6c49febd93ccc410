import type { StoredEvent } from "../api/types";
import { change, href } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useWalk } from "../state/useWalk";
import { count, counted } from "../ui/format";
import { Failure, Loading } from "../ui/states";
import { Text } from "../ui/Text";
import { Time } from "../ui/values";

const restrictedReads = change(null, { log: "system", activity_type: "restricted_read" });

const contextOf = (record: StoredEvent) => (record.context ?? {}) as { ids?: string[]; fields?: string[] };

/** Who has read an event's restricted values. No filter looks into a record's ids, so it goes through the records. */
export function Readers({ id }: { id: string }) {
  const { scope } = useSnapshot();
  const walk = useWalk("events", restrictedReads);
  const reads = walk.items.filter((record) => contextOf(record).ids?.includes(id));
  const address = (record: StoredEvent) =>
    href("/events", restrictedReads, { timezone: scope.get("timezone"), event: record.id });

  return (
    <div class="readers">
      <ul>
        {reads.map((record) => (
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
          {counted(reads.length, ["read", "reads"])}
          {!walk.whole && ` in the latest ${count(walk.items.length)} of ${count(walk.total)} records`}. Reads of
          standard fields are not recorded.{" "}
          {!walk.whole && (
            <button type="button" onClick={walk.more}>
              Look further back
            </button>
          )}
        </p>
      )}
    </div>
  );
}
