import type { ComponentChildren } from "preact";
import type { StoredEvent } from "../api/types";
import { currentRoute, here } from "../state/route";
import { useSnapshot } from "../state/snapshot";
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
  if (!entity?.id) return <span class="muted">{entity?.type}</span>;
  return (
    <a class={opens ? "open" : "plain"} href={links.entity(entity)}>
      {!opens && <span class="muted">{entity.type} </span>}
      <bdi>{entity.id}</bdi>
    </a>
  );
}

export function FlowLink({ id, opens }: { id?: string; opens?: boolean }) {
  const links = useSubjects();
  return id ? <Link href={links.flow(id, currentRoute().query.getAll("final_step"))} text={id} opens={opens} /> : null;
}

export function ActorLink({ id }: { id?: string }) {
  const links = useSubjects();
  return id ? <Link href={links.actor(id)} text={id} /> : null;
}

function Link({ href, text, opens }: { href: string; text: string; opens?: boolean }) {
  return (
    <a class={opens ? "open" : "plain"} href={href}>
      <bdi>{text}</bdi>
    </a>
  );
}
