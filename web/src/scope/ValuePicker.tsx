import { useState } from "preact/hooks";
import { get } from "../api/client";
import { withPin } from "../state/access";
import { change } from "../state/route";
import { retainedNow } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { count } from "../ui/format";
import { matching, Picker, withFirst } from "../ui/Picker";
import { Loaded } from "../ui/states";
import { groupsExactly, suggestible } from "./filters";

const mostSuggestions = 200;

interface Props {
  field: string;
  scope: URLSearchParams;
  onPick(value: string): void;
}

/** Suggests a field's most common values in the rest of the scope. Any other value can be typed. */
export function ValuePicker({ field, scope, onPick }: Props) {
  const [text, setText] = useState("");
  const query = withPin(change(scope, { ...retainedNow, [field]: null, group_by: field, top: mostSuggestions }));
  const groups = useLoad(query.toString(), async (signal) =>
    suggestible(field) ? (await get("/v1/stats/events", query, signal)).buckets : [],
  );

  const suggestions = (groups.value ?? []).flatMap(({ group, count: n }) =>
    group ? [{ value: group, label: group, note: groupsExactly(field) ? count(n) : undefined }] : [],
  );
  const near = matching(suggestions, text);
  const choices = text ? withFirst(near, { value: text, label: text, note: "as typed" }) : near;
  return (
    <>
      <Picker label="Exact value" choices={choices} onText={setText} onPick={onPick} />
      <Loaded from={groups} lines={3}>
        {(buckets) =>
          buckets.some((bucket) => bucket.rest) && <p class="note">Only the most common values are suggested.</p>
        }
      </Loaded>
      {field === "session_id" && <p class="note">A session id is restricted, so each read with it is recorded.</p>}
    </>
  );
}
