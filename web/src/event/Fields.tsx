import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { changeFields, isFreeJSON } from "../scope/fields";
import { Narrow } from "../scope/Narrow";
import { having, pathOf, quoted } from "../scope/terms";
import { Fold } from "../ui/Fold";
import { counted } from "../ui/format";
import { Text } from "../ui/Text";
import { useFirst } from "../ui/useFirst";
import { partsOf, spell, textOf, type Value, valueAt } from "./leaves";

/** A value whose JSON is longer than this is folded. */
const longestUnfolded = 2000;

/** An event's values, each under its path. */
export function Fields({ source }: { source: string }) {
  const event = useMemo(() => valueAt(source), [source]);
  return event ? <Parts of={event} /> : null;
}

function Parts({ of }: { of: Value }) {
  const rows = useMemo(() => partsOf(of).flatMap(rowsOf), [of]);
  const [shown, more] = useFirst(rows, 100);
  return (
    <div class="fields">
      {shown.map(({ value, parts }) =>
        parts ? (
          <Fold key={keyOf(value)} summary={<Summary value={value} parts={parts} />}>
            <Parts of={value} />
          </Fold>
        ) : (
          <Leaf key={keyOf(value)} value={value} />
        ),
      )}
      {more}
    </div>
  );
}

const keyOf = ({ path, node }: Value) => `${node.offset} ${path}`;

/** The leaves of a small value, or one row with the number of its parts for a large one and for those of the diff. */
function rowsOf(value: Value): { value: Value; parts?: number }[] {
  if (value.path === "erased") return [];
  const parts = value.node.children || isFreeJSON(pathOf(value.keys)) ? partsOf(value) : [];
  if (parts.length === 0) return [{ value }];
  const large = value.node.length > longestUnfolded && !["entity", "actor"].includes(value.path);
  return large || changeFields.includes(value.path) ? [{ value, parts: parts.length }] : parts.flatMap(rowsOf);
}

function Summary({ value, parts }: { value: Value; parts: number }) {
  return (
    <>
      <Text>{value.path}</Text> ({counted(parts, ["value", "values"])})
    </>
  );
}

function Leaf({ value }: { value: Value }) {
  const text = textOf(value);
  const literal = text === undefined ? spell(value) : quoted(text);
  return (
    <Field path={value.path}>
      <Text lines>{text || spell(value)}</Text>
      {!value.node.children && <Narrow term={having(pathOf(value.keys), literal)} />}
    </Field>
  );
}

export function Field({ path, children }: { path: string; children: ComponentChildren }) {
  return (
    <dl class="field">
      <dt>
        <Text>{path}</Text>
      </dt>
      <dd>{children}</dd>
    </dl>
  );
}
