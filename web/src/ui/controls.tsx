// Controls whose state is a parameter of the address.

import { pin } from "../state/access";
import { type Changes, currentRoute, go, here } from "../state/route";
import { Text } from "./Text";

interface Control {
  name: string;
  label: string;
  /** Further changes that using the control makes. */
  also?: Changes;
}

/** The options of a select, from their texts by value. */
export const optionsOf = (texts: Record<string, string>) =>
  Object.entries(texts).map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ));

/** A select for one parameter. The option with the empty value leaves it out. */
export function Select({ name, label, options, also }: Control & { options: Record<string, string> }) {
  const chosen = currentRoute().query.getAll(name).join(" or ");
  const all = Object.hasOwn(options, chosen) ? options : { ...options, [chosen]: `${label}: ${chosen}` };
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={(event) => go(here({ [name]: event.currentTarget.value || null, ...also }))}
    >
      {optionsOf(all)}
    </select>
  );
}

/** A checkbox for a parameter that is `true` or absent. Only checking it makes the further changes. */
export function Toggle({ name, label, also }: Control) {
  const on = currentRoute().query.get(name) === "true";
  return (
    <label class="toggle">
      <input
        type="checkbox"
        checked={on}
        onChange={() => go(here(on ? { [name]: null } : { [name]: "true", ...also }))}
      />
      {label}
    </label>
  );
}

/** Each value of a parameter, with a way to remove it unless the caller's pin would bring it back. */
export function Chips({ name }: { name: string }) {
  const values = [...new Set(currentRoute().query.getAll(name))];
  const [only, another] = pin()[name] ?? [];
  return values.map((value, index) => (
    <Chip
      key={value}
      name={index ? "or" : name}
      value={value}
      pinned={pin()[name]?.includes(value)}
      without={value === only && !another ? undefined : { [name]: values.toSpliced(index, 1) }}
    />
  ));
}

export function Chip({
  name,
  value,
  pinned,
  without,
}: {
  name: string;
  value: string;
  pinned?: boolean;
  without?: Changes;
}) {
  return (
    <span class={without ? "chip" : "chip fixed"}>
      {pinned && <small title="You can see nothing outside this filter">pinned</small>}{" "}
      <Text class="muted">{name}</Text> <Text class="value">{value}</Text>
      {without && (
        <a href={here(without)} aria-label={`Remove ${name} ${value}`}>
          ×
        </a>
      )}
    </span>
  );
}

export function SortSelect({ more }: { more?: Record<string, string> }) {
  return <Select name="sort" label="Order" options={{ "": "Newest first", timestamp: "Oldest first", ...more }} />;
}
