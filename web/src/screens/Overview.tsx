import { EventsOverTime } from "../figures/EventsOverTime";
import { SlowestSteps, SuccessByStep, TopErrors } from "../figures/rankings";
import { Tiles } from "../figures/Tiles";

export function Overview() {
  return (
    <>
      <Tiles />
      <EventsOverTime lines={7} />
      <div class="rankings">
        <SuccessByStep />
        <TopErrors />
        <SlowestSteps />
      </div>
    </>
  );
}
