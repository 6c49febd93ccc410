import { seesOperations, seesWholeEntities, seesWholeFlows } from "../state/access";
import { ActorTrail } from "./ActorTrail";
import { Breakdown } from "./Breakdown";
import { Changes } from "./Changes";
import { Entities } from "./Entities";
import { EntityHistory } from "./EntityHistory";
import { Events } from "./Events";
import { Flows } from "./Flows";
import { FlowTimeline } from "./FlowTimeline";
import { Operations } from "./Operations";
import { Overview } from "./Overview";
import { Steps } from "./Steps";
import type { Screen } from "./screen";

export const screens: Screen[] = [
  { path: "/", title: "Overview", Body: Overview },
  { path: "/events", title: "Events", Body: Events, own: ["sort", "live"] },
  { path: "/entities", title: "Entities", Body: Entities, own: ["sort", "unrecovered"], narrowing: ["unrecovered"] },
  {
    path: "/flows",
    title: "Flows",
    Body: Flows,
    own: ["sort", "flow_status", "idle_since", "final_step", "type", "has_type", "last_step"],
    narrowing: ["flow_status", "idle_since", "type", "has_type", "last_step"],
    offered: seesWholeFlows,
  },
  { path: "/steps", title: "Steps", Body: Steps, own: ["final_step"], offered: seesWholeFlows },
  { path: "/breakdown", title: "Breakdown", Body: Breakdown, own: ["group_by", "rank"] },
  { path: "/changes", title: "Changes", Body: Changes, own: ["window"], offered: seesWholeEntities },
  {
    path: "/alerts",
    title: "Alerts",
    Body: Operations,
    own: ["since", "site", "stream", "destination", "sender", "state", "run"],
    offered: seesOperations,
    unscoped: true,
    eventless: true,
  },
  { path: "/entity", title: "Entity", Body: EntityHistory, own: ["sort"], subject: "entity_id" },
  { path: "/actor", title: "Actor", Body: ActorTrail, own: ["sort"], subject: "actor_id" },
  {
    path: "/flow",
    title: "Flow",
    Body: FlowTimeline,
    own: ["final_step", "sort"],
    subject: "correlation_id",
    offered: seesWholeFlows,
    unscoped: true,
  },
];

export const offeredTabs = () => screens.filter((screen) => !screen.subject && screen.offered?.() !== false);
