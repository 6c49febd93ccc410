// What could be written at the caret of a filter.
import { get } from "../api/client";
import { revealable } from "../state/access";
import { change } from "../state/route";
import { retainedNow } from "../state/snapshot";
import { useLoad } from "../state/useLoad";
import { count } from "../ui/format";
import { type Choice, matching } from "../ui/Picker";
import { isFreeJSON, loadPaths, restrictedFieldOf, restrictedFields, standardFields } from "./fields";
import { pathOf, quoted, tokens } from "./terms";

const mostShown = 30;
const mostRead = 200;

/** Fields in which nearly every event has a value of its own. */
const unique = /^(id|seq|timestamp|received_at|activity_id|entity\.id|\w+_flow\.correlation_id)$/;

const operators = { "=": "is", "!=": "is not", ":": "contains", ":*": "has a value", ">": "above", "<": "below" };

/** The word at the caret, and what comes before it. */
function placeOf(filter: string, caret: number) {
  const all = tokens(filter);
  const word = all.find(({ kind, start, end }) => kind === "word" && start < caret && caret <= end);
  const [first, second] = all.filter(({ end }) => end <= (word?.start ?? caret)).reverse();
  const isValue = first?.kind === "operator";
  const start = word ? word.start + (!isValue && word.text.startsWith("-") ? 1 : 0) : caret;
  return {
    start,
    end: word?.end ?? caret,
    typed: filter.slice(start, caret),
    /** The path whose value this is. */
    path: isValue ? (second?.text.replace(/^-/, "") ?? "") : undefined,
    previous: first?.text ?? "",
    afterTerm: second?.kind === "operator" || first?.text === ")",
  };
}

/** The choices at the caret, each with the text that is to stand from `start` to `end`. It reads only when `active`. */
export function useCompletion(scope: URLSearchParams, filter: string, caret: number, active: boolean) {
  const { start, end, typed, path, previous, afterTerm } = placeOf(filter, caret);
  const rest = change(scope, { ...retainedNow, filter: null });
  const seen = useLoad(`${active} ${rest}`, async (signal) => (active ? loadPaths(rest, signal) : []));
  const paths = [...standardFields, ...(seen.value ?? []).map(pathOf)];

  // Only a path that is known to be standard is counted, since typing must never read a restricted value.
  const counted = path && paths.includes(path) && !restrictedFieldOf(path) && !unique.test(path) ? path : undefined;
  const values = useLoad(`${active} ${counted} ${rest}`, async (signal): Promise<Choice[]> => {
    if (!active || !counted) return [];
    const { buckets } = await get("/v1/stats/events", change(rest, { group_by: counted, top: mostRead }), signal);
    return buckets.flatMap(({ group, count: n }) =>
      group ? [{ value: `${quoted(group)} `, label: group, note: count(n) }] : [],
    );
  });

  const word = (label: string, note?: string, value = `${label} `) => ({ label, note, value });
  const restricted = revealable(restrictedFields);
  let choices: Choice[];
  if (path !== undefined) {
    choices = matching(values.value ?? [], typed.replace(/^"|"$/g, ""));
  } else if (!typed && !afterTerm && [...paths, ...restricted].includes(previous)) {
    choices = Object.entries(operators).map(([operator, meaning]) => word(operator, meaning));
  } else {
    choices = [
      ...(afterTerm ? [word("AND"), word("OR")] : []),
      ...paths.map((name) => word(name, undefined, `${name} = `)),
      ...restricted.map((name) => word(name, "restricted", isFreeJSON(name) ? name : `${name} = `)),
      ...(restricted.includes("entity.after_value") ? [word("changed(…)", "restricted", 'changed("')] : []),
      word("NOT"),
    ];
    choices = matching(choices, typed);
  }
  return { start, end, choices: choices.slice(0, mostShown) };
}
