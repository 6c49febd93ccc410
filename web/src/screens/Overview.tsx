import { EventsOverTime } from "../figures/EventsOverTime";
import { FailuresByStep, SlowestSteps, TopErrors } from "../figures/ShortTables";
import { Tiles } from "../figures/Tiles";
import { seesWholeFlows } from "../state/access";
import { useExportable } from "../state/exportable";
import { useSnapshot } from "../state/snapshot";

export function Overview() {
  useExportable({ resource: "events", query: useSnapshot().scope });
  return (
    <>
      <Tiles />
      <EventsOverTime lines={7} />
      <div class="rankings">
        <FailuresByStep />
        <TopErrors />
        {seesWholeFlows() && <SlowestSteps />}
      </div>
    </>
  );
}
