import { RequestError } from "auditapi";
import { useState } from "preact/hooks";
import { get, getEvent } from "../api/client";
import { subjectLinks } from "../event/subjects";
import { change, go, here } from "../state/route";
import { pause, useLoad } from "../state/useLoad";
import { Dialog } from "../ui/Dialog";
import { type Choice, Picker } from "../ui/Picker";
import { Loaded } from "../ui/states";

const typingMilliseconds = 200;
const uuid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** Goes from an id, of any kind and from any time, to its screen. */
export function Find({ scope, onClose }: { scope: URLSearchParams; onClose(): void }) {
  const [text, setText] = useState("");
  const id = text.trim();
  const found = useLoad(id, async (signal) => {
    if (!id) return [];
    await pause(typingMilliseconds, signal);
    return lookUp(id, scope, signal);
  });
  const open = (address: string) => {
    onClose();
    go(address);
  };

  return (
    <Dialog title="Find by id" onClose={onClose}>
      <Picker label="The id of an entity, flow, actor or event" onText={setText} choices={found.value} onPick={open} />
      <Loaded from={found} lines={1}>
        {(choices) => id && choices.length === 0 && <p class="note">Nothing has exactly this id.</p>}
      </Loaded>
    </Dialog>
  );
}

async function lookUp(id: string, scope: URLSearchParams, signal: AbortSignal): Promise<Choice[]> {
  const links = subjectLinks(scope);
  const everywhere = (filter: string) => change(null, { [filter]: id, log: scope.get("log"), include_total: "false" });
  const exists = async (filter: string) =>
    (await get("/v1/events", change(everywhere(filter), { limit: 1 }), signal)).items.length > 0;
  const isEvent = () =>
    getEvent(id, change(null, { log: scope.get("log") }), signal).catch((error) => {
      if (!(error instanceof RequestError && error.code === "not_found")) throw error;
    });

  const [entities, flow, actor, event] = await Promise.all([
    get("/v1/entities", everywhere("entity_id"), signal),
    exists("correlation_id"),
    exists("actor_id"),
    uuid.test(id) && isEvent(),
  ]);
  return [
    ...entities.items.map((entity) => ({ note: `${entity.type} entity`, value: links.entity(entity) })),
    ...(flow ? [{ note: "flow", value: links.flow(id) }] : []),
    ...(actor ? [{ note: "actor", value: links.actor(id) }] : []),
    ...(event ? [{ note: "event", value: here({ event: event.id }) }] : []),
  ].map((choice) => ({ ...choice, label: id }));
}
