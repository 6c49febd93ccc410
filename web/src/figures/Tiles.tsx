import { get } from "../api/client";
import type { List } from "../api/types";
import { admitsFailures } from "../scope/filters";
import { seesWholeEntities, seesWholeFlows } from "../state/access";
import { change, href } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { count } from "../ui/format";
import { Loaded } from "../ui/states";

interface Definition {
  label: string;
  list: List;
  /** Set for a count of failures. It holds the parameters that narrow the list to them. */
  failures?: Record<string, string>;
  offered?(): boolean;
}

const definitions: Definition[] = [
  { label: "Events", list: "events" },
  { label: "Failed events", list: "events", failures: { outcome: "failure" } },
  { label: "Entities", list: "entities" },
  { label: "Entities that failed", list: "entities", failures: { outcome: "failure" } },
  { label: "Never recovered", list: "entities", failures: { unrecovered: "true" }, offered: seesWholeEntities },
  { label: "Flows", list: "flows", offered: seesWholeFlows },
];

export function Tiles() {
  const { scope } = useSnapshot();
  const offered = definitions.filter((tile) => tile.offered?.() !== false && (!tile.failures || admitsFailures(scope)));
  return (
    <div class="tiles">
      {offered.map((tile) => (
        <Tile key={tile.label} {...tile} />
      ))}
    </div>
  );
}

/** One query gives both the number and the link, so the list behind a tile is the one that it counted. */
function Tile({ label, list, failures }: Definition) {
  const query = change(useSnapshot().scope, failures ?? {});
  const page = useLoad(`${list}?${query}`, (signal) => get(`/v1/${list}`, change(query, { limit: 0 }), signal));
  return (
    <section class="tile panel" aria-label={label}>
      <h2>{label}</h2>
      <Loaded from={page} lines={1}>
        {({ total_in_scope: total = Number.NaN }) => (
          <a class={`plain ${failures && total ? "failure" : ""}`} href={href(`/${list}`, query)}>
            {count(total)}
          </a>
        )}
      </Loaded>
    </section>
  );
}
