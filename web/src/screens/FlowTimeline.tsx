import { RequestError } from "auditapi";
import { Activity, eventColumns } from "../event/EventTable";
import { History } from "../event/History";
import { EventLink, FlowLink } from "../event/links";
import { Timeline } from "../figures/Timeline";
import { loadTree, type Tree } from "../figures/tree";
import { mostValues } from "../scope/filters";
import { useExportable } from "../state/exportable";
import { change } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { useRead } from "../state/useRead";
import { Chips } from "../ui/controls";
import { counted, nouns } from "../ui/format";
import { Panel } from "../ui/Panel";
import { Loaded } from "../ui/states";
import { useFirst } from "../ui/useFirst";
import { Count, Status, Time } from "../ui/values";
import type { BodyProps } from "./screen";

/** A flow and the flows that it started, on one axis of time. */
export function FlowTimeline({ own: { final_step = [], sort } }: BodyProps) {
  const { scope } = useSnapshot();
  const tree = useLoad(change(scope, { final_step }).toString(), (signal) => loadTree(scope, final_step, signal));
  if (tree.error instanceof RequestError && tree.error.code === "too_large") return <TooLarge sort={sort} />;
  return (
    <Loaded from={tree} lines={10}>
      {(value) => <WholeTree {...value} />}
    </Loaded>
  );
}

function WholeTree({ flows, starters, scope, purged }: Tree) {
  const events = [...starters, ...flows.flatMap((flow) => flow.events)];
  const failures = events.filter((event) => event.outcome === "failure").length;
  const [firstStarters, moreStarters] = useFirst(starters, 10);
  useExportable(
    scope
      ? { resource: "events", query: change(scope, { sort: "timestamp" }), purged }
      : { obstacle: `One export can name ${mostValues} flows, and this tree has more. Export a flow further down.` },
  );

  const aside = (
    <>
      <p class="muted">
        {counted(flows.length, nouns.flows)}, {counted(events.length, nouns.events)}
        {failures > 0 && <span class="failure">, {counted(failures, ["failure", "failures"])}</span>}
      </p>
      <div class="controls">
        <Chips name="final_step" />
      </div>
    </>
  );
  return (
    <Panel class="timeline" title="Timeline" aside={aside}>
      {firstStarters.map((event) => (
        <p key={event.id} class="started-by">
          <span>
            Started by <FlowLink id={event.parent_flow?.correlation_id} />
          </span>
          <EventLink id={event.id}>
            <Activity event={event} />
          </EventLink>
          <Status of={event.outcome} />
          <Time at={event.timestamp} />
        </p>
      ))}
      {moreStarters}
      <Timeline flows={flows} />
    </Panel>
  );
}

/** A tree that the API will not give whole becomes a list, which has no limit. */
function TooLarge({ sort }: { sort?: string[] }) {
  const { link } = useSnapshot();
  const failures = useRead("/v1/events", { outcome: "failure", limit: 0 });
  return (
    <>
      <p class="notice">
        This flow is too large for a timeline. These are its events, without those of the flows that it started.
      </p>
      <Loaded from={failures} lines={1}>
        {({ total_in_scope: n = 0 }) => (
          <p>
            Failures among them: <Count n={n} href={link("/events", { outcome: "failure" })} tone="failure" />
          </p>
        )}
      </Loaded>
      <History sort={sort} columns={Object.values(eventColumns)} />
    </>
  );
}
