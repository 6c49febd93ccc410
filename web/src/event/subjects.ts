import { type Changes, href } from "../state/route";

/** The addresses of the screens about one thing. They cover all time, and keep only a scope's zone and log. */
export function subjectLinks(scope: URLSearchParams) {
  const link = (path: string, subject: Changes) =>
    href(path, null, { ...subject, timezone: scope.get("timezone"), log: scope.get("log") });
  return {
    entity: ({ type, id }: { type?: string; id?: string }) =>
      link("/entity", { entity_type: type || null, entity_id: id }),
    flow: (id: string, finalSteps?: string[]) => link("/flow", { correlation_id: id, final_step: finalSteps }),
    actor: (id: string) => link("/actor", { actor_id: id }),
  };
}
