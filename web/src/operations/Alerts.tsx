import type { Alert } from "../api/types";
import { href } from "../state/route";
import { count, counted, nouns } from "../ui/format";
import type { Column } from "../ui/Table";
import { Text } from "../ui/Text";
import { Time } from "../ui/values";
import { ActionButton } from "./Action";
import { newAlert } from "./creation";
import { useAll } from "./load";
import { confirmed, HistoryLink, Recipients, ScopeLink, Section, type SectionProps, State } from "./parts";

export function Alerts({ open, destinations }: SectionProps) {
  const removal = ({ id, name }: Alert) =>
    confirmed("Delete", name, "It stops at once. Its firings stay in the system log.", "DELETE", `/v1/alerts/${id}`);
  const columns: Column<Alert>[] = [
    { title: "Name", cell: (alert) => <Text class="activity">{alert.name}</Text> },
    {
      title: "State",
      cell: (alert) => (
        <>
          <State {...alert} />
          <Firings {...alert} />
        </>
      ),
    },
    { title: "Fires at", cell: (alert) => <Condition {...alert} /> },
    { title: "Tells", cell: (alert) => <Recipients {...alert} destinations={destinations} /> },
    {
      title: "Actions",
      cell: (alert) => (
        <>
          <HistoryLink type="alert" id={alert.id} /> <ActionButton action={removal(alert)} open={open} />
        </>
      ),
      kind: "actions",
    },
  ];
  return (
    <Section
      title="Alerts"
      empty="No alerts. Any screen has “Alert on this” for its scope."
      from={useAll("/v1/alerts")}
      columns={columns}
      adder={<ActionButton action={newAlert(new URLSearchParams())} open={open} label="+ New" />}
    />
  );
}

function Condition({ above, below = 0, window, group_by, scope, log }: Alert) {
  return (
    <>
      <p>
        {above === undefined ? `fewer than ${count(below)}` : `more than ${count(above)}`} in {window}
        {group_by && (
          <>
            {" "}
            for each <Text>{group_by}</Text>
          </>
        )}
      </p>
      <ScopeLink scope={scope} log={log} />
    </>
  );
}

/** Each firing opens exactly the events that it counted, or says that its list has the other groups too. */
function Firings({ firings, firing_count, group_by, scope }: Alert) {
  return (
    <>
      {firings.map(({ id, group, count: n, query, started_at }) => {
        const listed = new URLSearchParams(query);
        const events = counted(n, nouns.events);
        const address = href("/events", listed);
        return (
          <p key={id}>
            {group_by && (
              <>
                <Text>{group || "no value"}</Text>:{" "}
              </>
            )}
            {group_by && !narrows(listed, scope) ? (
              <>
                {events}, among <a href={address}>those of all groups</a>,
              </>
            ) : (
              <a href={address}>{events}</a>
            )}{" "}
            at <Time at={started_at} />
          </p>
        );
      })}
      {firing_count > firings.length && <p class="muted">and {count(firing_count - firings.length)} more</p>}
    </>
  );
}

const windowParameters = ["log", "from", "to", "as_of", "fingerprint", "retained_only"];

/** Whether a firing's query has other filters than its alert. It has not if none selects the group, as for an array. */
const narrows = (query: URLSearchParams, scope: Alert["scope"]) =>
  [...query.keys()].some(
    (name) => !windowParameters.includes(name) && JSON.stringify(query.getAll(name)) !== JSON.stringify(scope[name]),
  );
