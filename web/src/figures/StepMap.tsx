import { useId, useMemo, useState } from "preact/hooks";
import type { StepStats } from "../api/types";
import { Fold } from "../ui/Fold";
import { count, counted, percent } from "../ui/format";
import { Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { useFirst } from "../ui/useFirst";
import {
  arrange,
  type Box,
  curve,
  figuresOf,
  longestName,
  mainTransitions,
  type Transition,
  transitionsOf,
} from "./stepGraph";

// A larger map could not be read, and would take seconds to lay out.
const mostSteps = 40;
const mostArrows = 120;
const firstArrows = 10;

/** The steps of one type of flow as boxes, with an arrow wherever flows pass from one to the next. */
export function StepMap({ steps: every }: { steps: StepStats[] }) {
  const [limit, setLimit] = useState(firstArrows);
  const marker = useId();
  const { steps, drawn, left, map } = useMemo(() => {
    const targets = new Set(every.flatMap((step) => step.next.map((next) => next.activity_type)));
    const joined = every.filter((step) => step.next.length > 0 || targets.has(step.activity_type));
    const common = new Set(joined.toSorted((a, b) => b.flows - a.flows).slice(0, mostSteps));
    const steps = every.filter((step) => common.has(step));
    const all = transitionsOf(steps);
    const drawn = mainTransitions(all, limit);
    return { steps, drawn, left: all.length - drawn.length, map: arrange(steps, drawn) };
  }, [every, limit]);
  const total = every.reduce((sum, step) => sum + step.next.length, 0);
  if (total === 0) return null;

  return (
    <div class="step-map">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <figure class="scroll" tabIndex={0} aria-label="Map of the steps">
        <svg
          viewBox={`0 0 ${map.width} ${map.height}`}
          style={{ maxWidth: `${map.width}px`, minWidth: `${0.8 * map.width}px` }}
          role="img"
          aria-label="The steps and transitions of the tables below"
        >
          <marker
            id={marker}
            viewBox="0 0 8 8"
            refX={7}
            refY={4}
            markerWidth={9}
            markerHeight={9}
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0,0L8,4L0,8z" />
          </marker>
          {map.arrows.map(({ transition, points, share }) => (
            <path
              key={keyOf(transition)}
              class="arrow"
              d={curve(points)}
              stroke-width={1 + 2.5 * share}
              marker-end={`url(#${marker})`}
            />
          ))}
          {map.arrows.map(({ transition, x, y }) => (
            <g key={keyOf(transition)} class="passage" transform={`translate(${x} ${y})`}>
              <title>{`${transition.from} → ${transition.activity_type}`}</title>
              <text y={4}>{count(transition.count)}</text>
            </g>
          ))}
          {map.boxes.map((box) => (
            <StepBox key={box.step.activity_type} {...box} />
          ))}
        </svg>
      </figure>
      <p class="note">
        An arrow has the flows that go straight from one step to the next, and a box the median wait for its step.{" "}
        {steps.length < every.length &&
          `${steps.length} of ${count(every.length)} steps are drawn: the most common that have an arrow. `}
        {drawn.length < total && `${count(drawn.length)} of ${count(total)} transitions are drawn. `}
        {left > 0 && limit < mostArrows && (
          <button type="button" onClick={() => setLimit(Math.min(mostArrows, 2 * drawn.length))}>
            Draw more
          </button>
        )}
      </p>
      <Fold summary={`List ${counted(total, ["transition", "transitions"])}`}>
        <Transitions steps={every} />
      </Fold>
    </div>
  );
}

const keyOf = ({ from, activity_type }: Transition) => JSON.stringify([from, activity_type]);

function StepBox({ step, x, y, width, height }: Box & { step: StepStats }) {
  const letters = [...step.activity_type];
  const { failure } = step.outcomes;
  return (
    <g class={`step ${failure ? "fails" : ""}`} transform={`translate(${x} ${y})`}>
      <title>{step.activity_type}</title>
      <rect x={-width / 2} y={-height / 2} width={width} height={height} rx={7} />
      <text y={-10} class="name">
        {letters.length > longestName ? `${letters.slice(0, longestName - 1).join("")}…` : step.activity_type}
      </text>
      <text y={6}>{figuresOf(step)}</text>
      <text y={20} class={failure ? "failure" : "muted"}>
        {failure ? `${percent(failure, step.count)} fail` : step.stalled ? `${count(step.stalled)} stalled` : ""}
      </text>
    </g>
  );
}

function Transitions({ steps }: { steps: StepStats[] }) {
  const all = useMemo(() => transitionsOf(steps), [steps]);
  const [rows, more] = useFirst(all, 50);
  return (
    <>
      <Table
        label="Transitions"
        rows={rows}
        rowKey={keyOf}
        columns={[
          { title: "From", cell: (transition) => <Text>{transition.from}</Text> },
          { title: "To", cell: (transition) => <Text>{transition.activity_type}</Text> },
          { title: "Flows", cell: (transition) => count(transition.count), kind: "number" },
        ]}
      />
      {more}
    </>
  );
}
