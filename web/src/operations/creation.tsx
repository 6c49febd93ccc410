// The forms that make an alert, a schedule or a stream out of a scope.
import { send } from "../api/client";
import type { Alert, ReportSchedule, Webhook } from "../api/types";
import { formats } from "../scope/ExportDialog";
import { seesSystemLog } from "../state/access";
import { fieldText } from "../ui/forms";
import type { Action } from "./Action";
import {
  Choose,
  Input,
  linesOf,
  optional,
  RecipientsField,
  recipientsIn,
  ScopeFields,
  scopeIn,
  secretsOf,
} from "./fields";

export function newAlert(from: URLSearchParams, groupBy?: string | null): Action {
  return {
    title: "New alert",
    verb: "Create",
    body: (
      <>
        <Input label="Name" name="name" required maxLength={200} />
        <ScopeFields scope={from} />
        <div class="beside">
          <Choose label="Fire at" name="side" options={{ above: "more than", below: "fewer than" }} />
          <Input label="Events" name="events" type="number" min={0} defaultValue="0" required />
          <Input label="Within" name="window" defaultValue="10m" required />
        </div>
        <Input
          label="For each"
          name="group_by"
          defaultValue={groupBy ?? ""}
          placeholder="all together, or such as actor.id"
        />
        <RecipientsField />
      </>
    ),
    async run(form) {
      const { log, ...scope } = scopeIn(form, from);
      const alert = await send<Alert>("POST", "/v1/alerts", {
        name: fieldText(form, "name"),
        log: log?.[0],
        scope,
        [fieldText(form, "side")]: Number(fieldText(form, "events")),
        window: fieldText(form, "window"),
        group_by: optional(form, "group_by"),
        to: recipientsIn(form),
      });
      return { secrets: secretsOf(alert.to) };
    },
  };
}

export function newSchedule(from: URLSearchParams): Action {
  return {
    title: "New scheduled report",
    verb: "Create",
    body: (
      <>
        <Input label="Name" name="name" required maxLength={200} />
        <ScopeFields scope={from} />
        <div class="beside">
          <Choose label="Of" name="resource" options={{ events: "events", entities: "entities", flows: "flows" }} />
          <Choose label="Every" name="every" options={{ day: "day", week: "week", month: "month" }} />
          <Input label="In time zone" name="timezone" defaultValue={from.get("timezone") ?? "UTC"} required />
        </div>
        <Choose label="Format" name="format" options={formats} />
        {seesSystemLog() && <RecipientsField />}
      </>
    ),
    async run(form) {
      const members = ["name", "resource", "every", "timezone", "format"].map((name) => [name, fieldText(form, name)]);
      const schedule = await send<ReportSchedule>("POST", "/v1/report-schedules", {
        ...Object.fromEntries(members),
        scope: scopeIn(form, from),
        to: recipientsIn(form),
      });
      return { secrets: secretsOf(schedule.to) };
    },
  };
}

const streamFormats = {
  standard: "Signed webhook",
  ndjson: "NDJSON",
  splunk: "Splunk HEC",
  datadog: "Datadog",
  otlp: "OTLP logs",
};

export function newStream(from: URLSearchParams): Action {
  return {
    title: "New stream",
    verb: "Create",
    body: (
      <>
        <Input label="URL" name="url" type="url" required />
        <ScopeFields scope={from} />
        <div class="beside">
          <Choose label="Format" name="format" options={streamFormats} />
          <Input
            label="Most events in a request"
            name="batch"
            type="number"
            min={1}
            placeholder="the format's default"
          />
        </div>
        <HeadersField hint="They are stored encrypted, and never shown again." />
      </>
    ),
    async run(form) {
      const { log, ...scope } = scopeIn(form, from);
      const stream = await send<Webhook>("POST", "/v1/webhooks", {
        ...deliveryIn(form),
        format: fieldText(form, "format"),
        log: log?.[0],
        scope,
      });
      return { secrets: secretOf(stream) };
    },
  };
}

export const secretOf = ({ origin, secret }: Webhook): [string, string][] => (secret ? [[origin, secret]] : []);

export function HeadersField({ hint }: { hint: string }) {
  return (
    <label>
      Headers
      <textarea name="headers" rows={2} spellcheck={false} placeholder="Authorization: Splunk …" />
      <small>{hint}</small>
    </label>
  );
}

/** Those of a stream's `url`, `batch` and `headers` that are filled in. */
export function deliveryIn(form: FormData) {
  const headers = linesOf(form, "headers").map((line, index) => {
    const [, name, value] = /^([^:]+):\s*(.*)$/.exec(line) ?? [];
    if (!name) throw new Error(`write header ${index + 1} as Name: value`);
    return [name.trim(), value];
  });
  const batch = optional(form, "batch");
  return {
    url: optional(form, "url"),
    batch: batch && Number(batch),
    headers: headers.length ? Object.fromEntries(headers) : undefined,
  };
}
