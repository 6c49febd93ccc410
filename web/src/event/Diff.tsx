import { useMemo, useState } from "preact/hooks";
import { counted } from "../ui/format";
import { compare, leaves } from "./leaves";

/** What an event changed in its entity, path by path. It shows nothing for an event with neither value. */
export function Diff({ source }: { source: string }) {
  const [all, setAll] = useState(false);
  const rows = useMemo(
    () => compare(leaves(source, ["entity", "before_value"]), leaves(source, ["entity", "after_value"])),
    [source],
  );
  const changed = rows.filter((row) => row.before !== row.after);
  const same = rows.length - changed.length;
  if (rows.length === 0) return null;

  return (
    <div class="diff">
      <dl aria-label="Before and after">
        {(all ? rows : changed).map(({ id, path, before, after }) => (
          <div key={id}>
            <dt>{path || "value"}</dt>
            <dd>
              {before === after ? (
                before
              ) : (
                <>
                  {before !== undefined && <del>{before}</del>} {after !== undefined && <ins>{after}</ins>}
                </>
              )}
            </dd>
          </div>
        ))}
      </dl>
      {same > 0 && (
        <button type="button" class="link" onClick={() => setAll(!all)}>
          {all ? "Hide" : "Show"} {counted(same, ["unchanged value", "unchanged values"])}
        </button>
      )}
    </div>
  );
}
