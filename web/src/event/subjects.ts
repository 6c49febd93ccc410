import { lacking } from "../scope/terms";
import { seesWholeFlows } from "../state/access";
import { type Changes, href } from "../state/route";

/** The addresses of the screens about one thing. They cover all time, and keep only a scope's zone and log. */
export function subjectLinks(scope: URLSearchParams) {
  const link = (path: string, subject: Changes) =>
    href(path, null, { ...subject, timezone: scope.get("timezone"), log: scope.get("log") });
  return {
    entity: ({ type, id }: { type?: string; id?: string }) =>
      link(
        "/entity",
        type ? { entity_type: type, entity_id: id } : { entity_id: id, filter: lacking("entity.type").only },
      ),
    flow: (id: string) => link(seesWholeFlows() ? "/flow" : "/events", { correlation_id: id }),
    actor: (id: string) => link("/actor", { actor_id: id }),
  };
}
