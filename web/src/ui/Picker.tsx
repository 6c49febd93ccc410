import { useEffect, useId, useState } from "preact/hooks";
import { focus } from "./forms";
import { Text } from "./Text";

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
        aria-activedescendant={choices.length ? `${id}-${active}` : undefined}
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
      <Options id={id} label={label} choices={choices} active={active} onPick={onPick} />
    </div>
  );
}

/** The choices of a text box, which keeps the focus. The one at an index has the id `ID-INDEX`. */
export function Options({
  id,
  label,
  choices,
  active,
  onPick,
}: Omit<Props, "onText"> & { id: string; active: number }) {
  return (
    <div id={id} role="listbox" aria-label={label} onMouseDown={(event) => event.preventDefault()}>
      {choices?.map((choice, index) => (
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
          <Text>{choice.label}</Text>{" "}
          <small>
            <Text>{choice.note}</Text>
          </small>
        </button>
      ))}
    </div>
  );
}

/** The choices that hold the text, in any letter case. */
export const matching = (choices: Choice[], text: string) =>
  choices.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));

/** Puts a choice first, where Enter picks it. One with its value that is already there is moved instead. */
export const withFirst = (choices: Choice[], first: Choice) => [
  choices.find(({ value }) => value === first.value) ?? first,
  ...choices.filter(({ value }) => value !== first.value),
];
