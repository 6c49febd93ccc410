import { useState } from "preact/hooks";
import { currentRoute, href } from "../state/route";
import { type Action, ActionDialog } from "./Action";
import { newAlert, newSchedule, newStream } from "./creation";

/** Makes an alert out of a screen's scope or, from there, a schedule or a stream instead. */
export function AlertOnThis({ scope, narrowing = [] }: { scope: URLSearchParams; narrowing?: string[] }) {
  const [chosen, choose] = useState<string>();
  const { query } = currentRoute();
  const lost = narrowing.filter((name) => query.has(name));
  const actions: Record<string, Action> = {
    Alert: newAlert(scope, query.get("group_by")),
    "Scheduled report": newSchedule(scope),
    Stream: newStream(scope),
  };
  const action = chosen && actions[chosen];
  const kinds = (
    <fieldset class="kinds" aria-label="What to make">
      {Object.keys(actions).map((kind) => (
        <button key={kind} type="button" aria-pressed={kind === chosen} onClick={() => choose(kind)}>
          {kind}
        </button>
      ))}
    </fieldset>
  );
  const next = (
    <p>
      Created. <a href={href("/alerts", null, { timezone: scope.get("timezone") })}>See it under Alerts.</a>
    </p>
  );
  return (
    <>
      <button type="button" onClick={() => choose("Alert")}>
        Alert on this
      </button>
      {action && (
        <ActionDialog
          key={chosen}
          action={{
            ...action,
            body: (
              <>
                {kinds}
                {lost.length > 0 && (
                  <p class="notice" role="note">
                    This takes only the filters on events. It leaves out the screen's {lost.join(" and ")}.
                  </p>
                )}
                {action.body}
              </>
            ),
            run: async (form) => ({ ...(await action.run(form)), next }),
          }}
          onClose={() => choose(undefined)}
        />
      )}
    </>
  );
}
