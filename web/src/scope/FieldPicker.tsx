import { useState } from "preact/hooks";
import { get } from "../api/client";
import { change } from "../state/route";
import { retainedNow } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { pageSize } from "../state/useWalk";
import { matching, Picker, withFirst } from "../ui/Picker";

interface Props {
  fields: string[];
  scope: URLSearchParams;
  onPick(field: string): void;
}

/** Offers some fields and the metadata keys of the latest events in scope. Any other key can be typed. */
export function FieldPicker({ fields, scope, onPick }: Props) {
  const [text, setText] = useState("");
  const query = change(scope, { ...retainedNow, fields: "metadata", limit: pageSize, include_total: "false" });
  const latest = useLoad(query.toString(), (signal) => get("/v1/events", query, signal));

  const keys = new Set(latest.value?.items.flatMap((event) => Object.keys(event.metadata ?? {})));
  const names = [...fields, ...[...keys].sort().map((key) => `metadata.${key}`)];
  const choice = (name: string) => ({ value: name, label: name });
  const near = matching(names.map(choice), text);
  const typed = choice(`metadata.${text.replace(/^metadata\./, "")}`);

  // Part of a field's name is completed, but a key that is written out in full is taken as it is.
  let choices = near;
  if (/^metadata\../.test(text) || (keys.has(text) && !fields.includes(text))) choices = withFirst(near, typed);
  else if (text && !keys.has(text)) choices = [...near, typed];
  return <Picker label="Field" choices={choices} onText={setText} onPick={onPick} />;
}
