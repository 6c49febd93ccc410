import { RequestError } from "auditapi";
import { useState } from "preact/hooks";
import { get, getEvent } from "../api/client";
import { subjectLinks } from "../event/subjects";
import { isPinned, pin, withPin } from "../state/access";
import { change, go, here, href } from "../state/route";
import { useKeys } from "../state/useListener";
import { pause, useLoad } from "../state/useLoad";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { type Choice, Picker } from "../ui/Picker";
import { Loaded } from "../ui/states";

const typingMilliseconds = 200;
const mostEntities = 20;
const uuid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

interface Found {
  choices: Choice[];
  /** Whether a purge may have removed something that had the id. */
  purged?: boolean;
}

export function FindButton({ scope }: { scope: URLSearchParams }) {
  const [open, setOpen] = useState(false);
  useKeys({ "/": () => setOpen(true) });
  return (
    <>
      <button type="button" class="find" onClick={() => setOpen(true)}>
        Find by id <kbd>/</kbd>
      </button>
      {open && <Find scope={scope} onClose={() => setOpen(false)} />}
    </>
  );
}

/** Goes from an id, of any kind and from any time, to its screen. */
function Find({ scope, onClose }: { scope: URLSearchParams; onClose(): void }) {
  const [text, setText] = useState("");
  const id = text.trim();
  const found = useLoad<Found>(id, async (signal) => {
    if (!id) return { choices: [] };
    await pause(typingMilliseconds, signal);
    return lookUp(id, scope, signal);
  });
  const open = (address: string) => {
    onClose();
    go(address);
  };

  return (
    <Dialog title="Find by id" onClose={onClose}>
      <Picker
        label="The id of an entity, flow, actor or event"
        onText={setText}
        choices={found.value?.choices}
        onPick={open}
      />
      <Loaded from={found} lines={1}>
        {(value) => id && <Verdict {...value} />}
      </Loaded>
    </Dialog>
  );
}

function Verdict({ choices, purged }: Found) {
  const where = isPinned() ? " inside your pin" : "";
  if (choices.length) return purged ? <p class="note">A purge may have removed others that had this id.</p> : null;
  return (
    <p class="note">
      {purged
        ? `Nothing that is retained${where} has exactly this id. A purge may have removed it.`
        : `Nothing${where} has exactly this id.`}
    </p>
  );
}

async function lookUp(id: string, scope: URLSearchParams, signal: AbortSignal): Promise<Found> {
  const links = subjectLinks(scope);
  const log = change(null, { log: scope.get("log") });
  const having = (filter: string) => withPin(change(log, { [filter]: id }));
  const visible = (filter: string) => pin()[filter]?.includes(id) ?? true;
  const firstEvent = (filter: string) =>
    visible(filter)
      ? get("/v1/events", change(having(filter), { limit: 1, fields: "id", include_total: "false" }), signal)
      : undefined;

  const [entities, flow, actor, event] = await Promise.all([
    visible("entity_id")
      ? get("/v1/entities", change(having("entity_id"), { limit: mostEntities }), signal)
      : undefined,
    firstEvent("correlation_id"),
    firstEvent("actor_id"),
    uuid.test(id) &&
      getEvent(id, log, signal).catch((error) => {
        if (!(error instanceof RequestError && error.code === "not_found")) throw error;
      }),
  ]);
  const allEntities = {
    note: `list all ${count(entities?.total_in_scope ?? 0)} entities with this id`,
    value: href("/entities", having("entity_id")),
  };
  const choices = [
    ...(entities?.next_cursor ? [allEntities] : []),
    ...(flow?.items.length ? [{ note: "flow", value: links.flow(id) }] : []),
    ...(actor?.items.length ? [{ note: "actor", value: links.actor(id) }] : []),
    ...(event ? [{ note: "event", value: here({ event: event.id }) }] : []),
  ];
  const each = (entities?.items ?? []).map((entity) => ({
    note: entity.type ? `${entity.type} entity` : "entity with no type",
    value: links.entity(entity),
  }));
  return {
    choices: (entities?.next_cursor ? [...choices, ...each] : [...each, ...choices]).map((choice) => ({
      ...choice,
      label: id,
    })),
    purged: [entities, flow, actor].some((answer) => answer?.purged),
  };
}
