import { useSnapshot } from "../state/snapshot";
import type { Term } from "./terms";

const longestTerm = 2000;

/** "Only this" and "Not this". Their words come from the style sheet, so that a copy of a value holds none of them. */
export function Narrow({ term }: { term?: Term }) {
  const { narrow } = useSnapshot();
  if (!term || term.only.length > longestTerm) return null;
  const link = (label: string, filter: string) => (
    // biome-ignore lint/a11y/useAnchorContent: it has a label
    <a href={narrow(filter)} data-label={label} aria-label={`${label}: ${term.only}`} title={filter} />
  );
  return (
    <span class="narrow">
      {link("Only this", term.only)}
      {link("Not this", term.not)}
    </span>
  );
}
