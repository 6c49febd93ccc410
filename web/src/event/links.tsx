import type { ComponentChildren } from "preact";
import type { StoredEvent } from "../api/types";
import { here } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { Text } from "../ui/Text";
import { subjectLinks } from "./subjects";

const useSubjects = () => subjectLinks(useSnapshot().scope);

/** Opens an event's panel, and with it the row. */
export function EventLink({ id, children }: { id: string; children: ComponentChildren }) {
  return (
    <a class="open plain" href={here({ event: id })}>
      {children}
    </a>
  );
}

export function EntityLink({ entity, opens }: { entity: StoredEvent["entity"]; opens?: boolean }) {
  const links = useSubjects();
  if (!entity?.id) return <Text class="muted">{entity?.type}</Text>;
  return (
    <a class={opens ? "open" : "plain"} href={links.entity(entity)}>
      {!opens && <Text class="muted">{entity.type}</Text>} <Text>{entity.id}</Text>
    </a>
  );
}

export function FlowLink({ id, opens }: { id?: string; opens?: boolean }) {
  const links = useSubjects();
  if (!id) return null;
  return (
    <a class={opens ? "open" : "plain"} href={links.flow(id)}>
      <Text>{id}</Text>
    </a>
  );
}

export function ActorLink({ actor }: { actor: StoredEvent["actor"] }) {
  const links = useSubjects();
  if (!actor?.id) return <Text>{actor?.name}</Text>;
  return (
    <a class="plain" href={links.actor(actor.id)}>
      {actor.name && <Text>{actor.name}</Text>} <Text class={actor.name ? "muted" : undefined}>{actor.id}</Text>
    </a>
  );
}
