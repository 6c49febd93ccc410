import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { go, here } from "../state/route";
import { useKeys } from "../state/useListener";
import { Options } from "../ui/Picker";
import { Text } from "../ui/Text";
import { useCompletion } from "./completion";
import { restrictedFieldOf } from "./fields";
import { allOf, tokens } from "./terms";

/** The server's refusal of a filter, and the number of the character at fault, from 1. */
export interface Fault {
  message: string;
  position: number;
}

/** The scope's `filter`. Enter searches for what is written, unless the arrows have chosen a completion. */
export function Search({ asked, fault }: { asked: URLSearchParams; fault?: Fault }) {
  const applied = allOf(asked.getAll("filter"));
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [{ text, caret }, write] = useState({ text: applied, caret: applied.length });
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const { start, end, choices: all } = useCompletion(asked, text, caret, open);
  const choices = open ? all : [];

  useKeys({ s: () => input.current?.focus() });
  useLayoutEffect(() => write({ text: applied, caret: applied.length }), [applied]);
  useLayoutEffect(() => {
    if (!fault || input.current !== document.activeElement) return;
    const at = [...applied].slice(0, fault.position - 1).join("").length;
    input.current?.setSelectionRange(at, at);
  }, [fault, applied]);

  function follow(box: HTMLInputElement) {
    write({ text: box.value, caret: box.selectionStart ?? box.value.length });
    setActive(-1);
    setOpen(true);
  }
  function complete(value: string) {
    if (!input.current) return;
    input.current.setRangeText(value, start, end, "end");
    follow(input.current);
  }
  function search(filter: string) {
    setOpen(false);
    write({ text: filter, caret: filter.length });
    go(here({ filter: filter || null, event: null }));
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: choices.length }[event.key];
    const choice = choices[active];
    if (step !== undefined) {
      event.preventDefault();
      setActive(((active + 1 + step) % (choices.length + 1)) - 1);
      setOpen(true);
    } else if (event.key === "Enter") {
      if (choice) complete(choice.value);
      else search(text.trim());
    } else if (event.key === "Escape") {
      if (choices.length === 0) input.current?.blur();
      setOpen(false);
    }
  }

  const edited = text.trim() !== applied;
  return (
    <search class="search">
      <div class="box">
        <input
          ref={input}
          role="combobox"
          aria-label="Search"
          aria-autocomplete="list"
          aria-expanded={choices.length > 0}
          aria-controls={id}
          aria-activedescendant={choices[active] ? `${id}-${active}` : undefined}
          aria-invalid={!!fault && !edited}
          placeholder={'Search: timeout, or outcome = failure AND actor.id != "u-7"'}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          enterKeyHint="search"
          value={text}
          onInput={(event) => follow(event.currentTarget)}
          onClick={(event) => follow(event.currentTarget)}
          onKeyUp={(event) => /^(Arrow(Left|Right)|Home|End)$/.test(event.key) && follow(event.currentTarget)}
          onKeyDown={onKeyDown}
          onBlur={() => setOpen(false)}
        />
        {edited ? (
          <button type="button" class="primary" onClick={() => search(text.trim())}>
            Apply
          </button>
        ) : (
          applied && (
            <button type="button" onClick={() => search("")}>
              Clear
            </button>
          )
        )}
        <Options id={id} label="Completions" choices={choices} active={active} onPick={complete} />
      </div>
      {fault ? <Refusal filter={applied} fault={fault} /> : <Recorded filter={text} />}
    </search>
  );
}

const around = 60;

function Refusal({ filter, fault: { message, position } }: { filter: string; fault: Fault }) {
  const characters = [...filter];
  const part = (from: number, to: number) => characters.slice(Math.max(0, from), to).join("");
  const at = position - 1;
  return (
    <div class="problem" role="alert">
      <code>
        {at > around && "…"}
        {part(at - around, at)}
        <mark>{part(at, at + 1) || " "}</mark>
        {part(at + 1, at + around)}
        {characters.length > at + around && "…"}
      </code>
      <p>
        <Text>{message}</Text>
      </p>
    </div>
  );
}

function Recorded({ filter }: { filter: string }) {
  const restricted = tokens(filter).some(({ text }, index, all) => {
    const [name, next] = [text.replace(/^-/, ""), all[index + 1]];
    return next?.kind === "operator" ? restrictedFieldOf(name) : name === "changed" && next?.text === "(";
  });
  if (!restricted) return null;
  return <p class="caution">This search looks at restricted values. It is recorded, and its text is in the address.</p>;
}
