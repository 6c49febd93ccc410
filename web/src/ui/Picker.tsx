import { useEffect, useId, useState } from "preact/hooks";
import { focus } from "./forms";

export interface Choice {
  value: string;
  label: string;
  note?: string;
}

interface Props {
  label: string;
  /** Absent while they load. An Enter meanwhile picks the first when they arrive. */
  choices?: Choice[];
  onText(text: string): void;
  onPick(value: string): void;
}

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

/** A text box over a list of choices. The arrows move, and Enter picks. */
export function Picker({ label, choices: loaded, onText, onPick }: Props) {
  const id = useId();
  const [active, setActive] = useState(0);
  const [entered, setEntered] = useState(false);
  const choices = loaded ?? [];

  useEffect(() => {
    if (entered && loaded?.[0]) onPick(loaded[0].value);
  }, [entered, loaded, onPick]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && !loaded) setEntered(true);
    const step = { ArrowDown: 1, ArrowUp: choices.length - 1, Enter: 0 }[event.key];
    const choice = choices[active];
    if (step === undefined || !choice || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Enter") onPick(choice.value);
    else setActive((active + step) % choices.length);
  }

  return (
    <div class="picker">
      <input
        ref={focus}
        role="combobox"
        aria-label={label}
        aria-expanded={choices.length > 0}
        aria-controls={id}
        aria-activedescendant={`${id}-${active}`}
        placeholder={label}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          setActive(0);
          setEntered(false);
          onText(event.currentTarget.value);
        }}
      />
      <div id={id} role="listbox" aria-label={label}>
        {choices.map((choice, index) => (
          <button
            key={choice.value}
            ref={index === active ? reveal : undefined}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onClick={() => onPick(choice.value)}
          >
            <span>{choice.label}</span> <small>{choice.note}</small>
          </button>
        ))}
      </div>
    </div>
  );
}

/** The choices that hold the text, an exact match first, and then `typed` unless it is among them. */
export function matching(choices: Choice[], text: string, typed: Choice): Choice[] {
  const exact = choices.filter((choice) => choice.value === text);
  const near = choices.filter(({ value, label }) => value !== text && label.toLowerCase().includes(text.toLowerCase()));
  const found = [...exact, ...near];
  return text && !found.some((choice) => choice.value === typed.value) ? [...found, typed] : found;
}
