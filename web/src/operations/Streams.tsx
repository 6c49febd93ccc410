import { send } from "../api/client";
import type { Webhook } from "../api/types";
import { change, here } from "../state/route";
import { count, counted, nouns } from "../ui/format";
import { fieldText } from "../ui/forms";
import type { Column } from "../ui/Table";
import { Text } from "../ui/Text";
import { Time } from "../ui/values";
import { type Action, ActionButton } from "./Action";
import { deliveryIn, HeadersField, newStream, secretOf } from "./creation";
import { Input, ScopeFields, scopeIn } from "./fields";
import { useAll } from "./load";
import { confirmed, ScopeLink, Section, type SectionProps, State } from "./parts";

export function Streams({ open }: SectionProps) {
  const columns: Column<Webhook>[] = [
    { title: "Receiver", cell: (stream) => <Text class="activity">{stream.origin}</Text> },
    { title: "State", cell: (stream) => <State state={stream.state} reason={stream.last_error} /> },
    { title: "Sends", cell: (stream) => <Sends {...stream} /> },
    { title: "Deliveries", cell: (stream) => <Progress {...stream} /> },
    {
      title: "Actions",
      cell: (stream) =>
        actionsOf(stream).map((action) => [<ActionButton key={action.verb} action={action} open={open} />, " "]),
      kind: "actions",
    },
  ];
  return (
    <Section
      title="Streams"
      empty="No streams or webhooks"
      from={useAll("/v1/webhooks")}
      columns={columns}
      adder={<ActionButton action={newStream(new URLSearchParams())} open={open} label="+ New" />}
    />
  );
}

function Sends({ format, batch, fields, scope, log, expires_at }: Webhook) {
  return (
    <>
      <p>
        {format}, {count(batch)} at a time
        {fields && (
          <>
            , with <Text>{fields.join(", ")}</Text>
          </>
        )}
      </p>
      <ScopeLink scope={scope} log={log} />
      {expires_at && (
        <p class="caution">
          until its key ends at <Time at={expires_at} />
        </p>
      )}
    </>
  );
}

function Progress({ id, deliveries: { delivered, pending, parked, discarded, purged }, behind, missed }: Webhook) {
  const link = (n: number, state: string, tone?: string) =>
    (n > 0 || state === "delivered") && (
      <p>
        <a class={tone} href={here({ stream: id, state })}>
          {count(n)} {state}
        </a>
      </p>
    );
  return (
    <>
      {link(delivered, "delivered")}
      {link(pending, "pending", "pending")}
      {link(parked, "parked", "failure")}
      {link(discarded, "discarded")}
      {link(purged, "purged", "failure")}
      {behind > 0 && <p class="muted">{counted(behind, nouns.events)} behind the log</p>}
      {missed > 0 && <p class="failure">{counted(missed, nouns.events)} purged before it got there</p>}
    </>
  );
}

function actionsOf(stream: Webhook): Action[] {
  const { origin, state } = stream;
  const path = `/v1/webhooks/${stream.id}` as const;
  return [
    edit(stream, path),
    ["paused", "disabled"].includes(state)
      ? confirmed(
          "Resume",
          origin,
          "It goes on from where it was, with the rights of your key.",
          "POST",
          `${path}:resume`,
        )
      : confirmed("Pause", origin, "Its events wait in the log.", "POST", `${path}:pause`),
    {
      title: `New secret for ${origin}`,
      verb: "New secret",
      body: <Input label="The old secret signs too for" name="overlap" defaultValue="24h" required />,
      run: async (form) => ({
        secrets: secretOf(await send("POST", `${path}:rotateSecret`, { overlap: fieldText(form, "overlap") })),
      }),
    },
    confirmed("Delete", origin, "What has not been delivered never will be.", "DELETE", path),
  ];
}

function edit({ origin, batch, header_names: names, ...stream }: Webhook, path: `/v1/${string}`): Action {
  const scope = change(null, stream.scope);
  return {
    title: `Edit ${origin}`,
    verb: "Edit",
    body: (
      <>
        <Input label="URL" name="url" type="url" placeholder="as it is" hint="A new one drops the headers." />
        <ScopeFields scope={scope} />
        <Input label="Most events in a request" name="batch" type="number" min={1} defaultValue={String(batch)} />
        <HeadersField hint={names?.length ? `Any that you give replace ${names.join(", ")}.` : "It has none."} />
      </>
    ),
    run: async (form) => void (await send("PATCH", path, { ...deliveryIn(form), scope: scopeIn(form, scope) })),
  };
}
