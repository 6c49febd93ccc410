import { useMemo, useState } from "preact/hooks";
import { Narrow } from "../scope/Narrow";
import { changing, pathOf } from "../scope/terms";
import { counted } from "../ui/format";
import { Text } from "../ui/Text";
import { useFirst } from "../ui/useFirst";
import { compare, type Difference, isChange, leaves, valueAt } from "./leaves";

/** What an event changed in its entity, path by path. It shows nothing for an event with neither value. */
export function Diff({ source }: { source: string }) {
  const [all, setAll] = useState(false);
  const [rows, changed] = useMemo(() => {
    const side = (name: string) => leaves(valueAt(source, ["entity", name]));
    const rows = compare(side("before_value"), side("after_value"));
    return [rows, rows.filter(isChange)];
  }, [source]);
  const [shown, more] = useFirst(all ? rows : changed, 50);
  const same = rows.length - changed.length;
  if (rows.length === 0) return null;

  return (
    <div class="diff">
      <dl aria-label="Before and after">
        {shown.map((row) => (
          <div key={row.id}>
            <dt>
              <Text>{row.path.trimStart() || "value"}</Text>
            </dt>
            <dd>{isChange(row) ? <Change {...row} /> : <Text>{row.after}</Text>}</dd>
          </div>
        ))}
      </dl>
      {more}
      {same > 0 && (
        <button type="button" class="link" onClick={() => setAll(!all)}>
          {all ? "Hide" : "Show"} {counted(same, ["unchanged value", "unchanged values"])}
        </button>
      )}
    </div>
  );
}

function Change({ keys, before, after }: Difference) {
  return (
    <>
      {before && (
        <del>
          <Text>{before}</Text>
        </del>
      )}{" "}
      {after && (
        <ins>
          <Text>{after}</Text>
        </ins>
      )}
      {keys.length > 0 && <Narrow term={changing(pathOf(keys))} />}
    </>
  );
}
