import { downloadRun } from "../api/extract";
import type { ReportSchedule } from "../api/types";
import { Downloads } from "../scope/ExportDialog";
import { useSnapshot } from "../state/snapshot";
import { count, counted, moment } from "../ui/format";
import type { Column } from "../ui/Table";
import { Text } from "../ui/Text";
import { type Action, ActionButton } from "./Action";
import { newSchedule } from "./creation";
import { useAll } from "./load";
import { confirmed, HistoryLink, Recipients, ScopeLink, Section, type SectionProps, State } from "./parts";

/** The screen of each resource but events. */
const screens: Record<string, string> = {
  entities: "/entities",
  flows: "/flows",
  stats: "/breakdown",
  changes: "/changes",
};

export function Schedules({ open, destinations }: SectionProps) {
  const { zone } = useSnapshot();
  const removal = (schedule: ReportSchedule) =>
    confirmed(
      "Delete",
      nameOf(schedule),
      "The runs that it has made stay.",
      "DELETE",
      `/v1/report-schedules/${schedule.id}`,
    );
  const columns: Column<ReportSchedule>[] = [
    { title: "Name", cell: (schedule) => <Text class="activity">{nameOf(schedule)}</Text> },
    { title: "State", cell: (schedule) => <State {...schedule} /> },
    {
      title: "Reports",
      cell: ({ resource, format, every, timezone, scope }) => (
        <>
          <p>{`${resource} as ${format}, every ${every} in ${timezone}`}</p>
          <ScopeLink scope={scope} screen={screens[resource]} />
        </>
      ),
    },
    {
      title: "Runs",
      cell: (schedule) => (
        <>
          <LastRun {...schedule} />
          {schedule.state !== "stopped" && <p class="muted">next at {moment(schedule.next.due_at, zone)}</p>}
        </>
      ),
    },
    { title: "Tells", cell: (schedule) => <Recipients {...schedule} destinations={destinations} /> },
    {
      title: "Actions",
      cell: (schedule) => (
        <>
          {schedule.last?.status === "succeeded" && (
            <ActionButton action={download(schedule.last.run ?? "")} open={open} />
          )}{" "}
          <HistoryLink type="report_schedule" id={schedule.id} />{" "}
          <ActionButton action={removal(schedule)} open={open} />
        </>
      ),
      kind: "actions",
    },
  ];
  return (
    <Section
      title="Scheduled reports"
      empty="No scheduled reports"
      from={useAll("/v1/report-schedules")}
      columns={columns}
      adder={<ActionButton action={newSchedule(new URLSearchParams({ timezone: zone }))} open={open} label="+ New" />}
    />
  );
}

const nameOf = ({ name, id }: ReportSchedule) => name || id;

function LastRun({ last, timezone }: ReportSchedule) {
  if (!last) return null;
  return (
    <>
      <p class={last.status === "succeeded" ? undefined : "failure"}>
        from {moment(last.from, timezone).replace(" 00:00", "")}:{" "}
        {last.status === "succeeded" ? counted(last.count ?? 0, ["row", "rows"]) : last.status}{" "}
        <Text>{last.error}</Text>
      </p>
      {!!last.late && <p class="caution">{count(last.late)} came late for the period before</p>}
    </>
  );
}

export const download = (run: string): Action => ({
  title: "Download a report",
  verb: "Download",
  body: <p>The browser holds the file until you save it.</p>,
  run: async () => ({ next: <Downloads {...(await downloadRun(run))} /> }),
});
