import { useState } from "preact/hooks";
import { getAll } from "../api/client";
import { type Action, ActionDialog } from "../operations/Action";
import { Alerts } from "../operations/Alerts";
import { Deliveries } from "../operations/Deliveries";
import { Health } from "../operations/Health";
import { usePolled } from "../operations/load";
import { download, Schedules } from "../operations/Schedules";
import { Streams } from "../operations/Streams";
import { seesSystemLog } from "../state/access";
import { go, here } from "../state/route";
import { Failure } from "../ui/states";
import type { BodyProps } from "./screen";

/** Whom the server tells of what, and how that is going. */
export function Operations({ own }: BodyProps) {
  // The dialog is kept here, so that no change in a list can take a form or a secret away.
  const [action, open] = useState<Action>();
  const { since, site, stream, destination, sender, state, run } = Object.fromEntries(
    Object.entries(own).map(([name, values]) => [name, values[0]]),
  );
  const admin = seesSystemLog();
  const all = usePolled("destinations", async (signal) => (admin ? getAll("/v1/destinations", signal) : []));
  const destinations = new Map(all.value?.map((one) => [one.id, one]));
  return (
    <>
      {all.error && <Failure error={all.error} retry={all.retry} />}
      {admin && <Alerts open={open} destinations={destinations} />}
      <Schedules open={open} destinations={destinations} />
      {admin && <Streams open={open} />}
      {admin && <Health since={since} site={site} />}
      {(stream || destination) && (
        <Deliveries stream={stream} destination={destination} sender={sender} state={state} open={open} />
      )}
      {run && <ActionDialog key={run} action={download(run)} onClose={() => go(here({ run: null }))} />}
      {action && <ActionDialog action={action} onClose={() => open(undefined)} />}
    </>
  );
}
