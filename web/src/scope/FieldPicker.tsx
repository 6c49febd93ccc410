import { useState } from "preact/hooks";
import { useLoad } from "../state/useLoad";
import { matching, Picker, withFirst } from "../ui/Picker";
import { isFreeJSON, loadPaths } from "./fields";
import { pathOf } from "./terms";

interface Props {
  fields: string[];
  scope: URLSearchParams;
  /** Set if a path into free JSON will do too. */
  anyPath?: boolean;
  onPick(field: string): void;
}

/** Offers some fields and the metadata keys of the latest events in scope. Any other key can be typed. */
export function FieldPicker({ fields, scope, anyPath, onPick }: Props) {
  const [text, setText] = useState("");
  const seen = useLoad(scope.toString(), (signal) => loadPaths(scope, signal)).value ?? [];

  const keys = new Set(seen.flatMap(([field, key]) => (field === "metadata" && key ? [key] : [])));
  const paths = anyPath ? seen.filter(([field]) => field !== "metadata").map(pathOf) : [];
  const names = [...fields, ...[...keys].map((key) => `metadata.${key}`), ...paths];
  const choice = (name: string) => ({ value: name, label: name });
  const near = matching(names.map(choice), text);
  const typed = choice(`metadata.${text.replace(/^metadata\./, "")}`);

  // Part of a field's name is completed, but a key that is written out in full is taken as it is.
  let choices = near;
  if (anyPath && isFreeJSON(text) && /\../.test(text)) choices = withFirst(near, choice(text));
  else if (/^metadata\../.test(text) || (keys.has(text) && !fields.includes(text))) choices = withFirst(near, typed);
  else if (text && !keys.has(text)) choices = [...near, typed];
  return <Picker label="Field" choices={choices} onText={setText} onPick={onPick} />;
}
