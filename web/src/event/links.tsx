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
  return id ? <Link href={links.flow(id)} text={id} opens={opens} /> : null;
}

export function ActorLink({ id }: { id?: string }) {
  const links = useSubjects();
  return id ? <Link href={links.actor(id)} text={id} /> : null;
}

function Link({ href, text, opens }: { href: string; text: string; opens?: boolean }) {
  return (
    <a class={opens ? "open" : "plain"} href={href}>
      <Text>{text}</Text>
    </a>
  );
}
