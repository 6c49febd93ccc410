// Controls whose state is a parameter of the address.
import { type Changes, currentRoute, go, here } from "../state/route";

/** A select for one parameter. The option with the empty value leaves it out. */
export function Select({ name, label, options }: { name: string; label: string; options: Record<string, string> }) {
  const chosen = currentRoute().query.getAll(name).join(" or ");
  const all = Object.hasOwn(options, chosen) ? options : { ...options, [chosen]: `${label}: ${chosen}` };
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={(event) => go(here({ [name]: event.currentTarget.value || null }))}
    >
      {Object.entries(all).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A checkbox for a parameter that is `true` or absent. Checking it also makes the changes in `also`. */
export function Toggle({ name, label, also }: { name: string; label: string; also?: Changes }) {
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

/** Each value of a parameter, with a way to remove it. */
export function Chips({ name }: { name: string }) {
  const values = [...new Set(currentRoute().query.getAll(name))];
  return values.map((value, index) => (
    <Chip key={value} name={index ? "or" : name} value={value} without={{ [name]: values.toSpliced(index, 1) }} />
  ));
}

export function Chip({ name, value, without }: { name: string; value: string; without: Changes }) {
  return (
    <span class="chip">
      <span class="muted">{name}</span> <bdi title={value}>{value}</bdi>
      <a href={here(without)} aria-label={`Remove ${name} ${value}`}>
        ×
      </a>
    </span>
  );
}

export function SortSelect() {
  return <Select name="sort" label="Order" options={{ "": "Newest first", timestamp: "Oldest first" }} />;
}
