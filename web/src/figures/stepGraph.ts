// Lays out the steps of a flow type, and the transitions between them.
import { Graph, layout } from "@dagrejs/dagre";
import type { StepStats } from "../api/types";
import { counted, nouns } from "../ui/format";
import { microseconds } from "../ui/values";

/** That `count` flows pass from one step straight to another. */
export type Transition = StepStats["next"][number] & { from: string };

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** The transitions between some steps, the most common first. */
export function transitionsOf(steps: StepStats[]): Transition[] {
  const names = new Set(steps.map((step) => step.activity_type));
  return steps
    .flatMap((step) => step.next.map((next) => ({ ...next, from: step.activity_type })))
    .filter((transition) => names.has(transition.activity_type))
    .sort((a, b) => b.count - a.count);
}

/** The first `limit` transitions, and the first into each step, so that the map joins up without the rare ones. */
export function mainTransitions(all: Transition[], limit: number): Transition[] {
  const reached = new Set<string>();
  return all.filter(({ activity_type: to }, index) => {
    const joins = !reached.has(to);
    reached.add(to);
    return joins || index < limit;
  });
}

const [letterWidth, figureWidth, leastWidth, boxHeight] = [7.4, 6, 124, 58];
export const longestName = 28;

/** The line under a step's name. */
export const figuresOf = ({ flows, duration_us }: StepStats) =>
  counted(flows, nouns.flows) + (duration_us ? `, ${microseconds(duration_us.p50)}` : "");

/** Places the steps from left to right. A box is given by its centre, as is an arrow's label. */
export function arrange(steps: StepStats[], transitions: Transition[]) {
  // Steps go by their index, since a name may be any text.
  const ids = new Map(steps.map((step, index) => [step.activity_type, String(index)]));
  const id = (name: string) => ids.get(name) ?? "";
  const graph = new Graph();
  graph.setGraph({
    rankdir: "LR",
    nodesep: 18,
    edgesep: 10,
    ranksep: 24,
    marginx: 12,
    marginy: 12,
    acyclicer: "greedy",
  });
  for (const step of steps) {
    const name = letterWidth * Math.min(longestName, step.activity_type.length);
    const width = Math.max(leastWidth, 18 + name, 18 + figureWidth * figuresOf(step).length);
    graph.setNode(id(step.activity_type), { width, height: boxHeight });
  }
  const most = transitions.reduce((most, { count }) => Math.max(most, count), 1);
  for (const { from, activity_type: to, count } of transitions) {
    graph.setEdge(id(from), id(to), { weight: Math.ceil((20 * count) / most), width: 40, height: 16, labelpos: "c" });
  }
  layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    boxes: steps.map((step) => ({ step, ...(graph.node(id(step.activity_type)) as Box) })),
    arrows: transitions.map((transition) => ({
      transition,
      share: transition.count / most,
      ...(graph.edge(id(transition.from), id(transition.activity_type)) as Point & { points: Point[] }),
    })),
  };
}

/** An SVG path that starts and ends at the outer points, and bends near the others. */
export function curve([first, ...rest]: Point[]): string {
  const parts = rest.map(({ x, y }, index) => {
    const next = rest[index + 1];
    if (!next) return `L${x},${y}`;
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return `M${first?.x},${first?.y} ${parts.join(" ")}`;
}
