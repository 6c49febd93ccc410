import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { can, embedded, eventFields, revealable } from "../state/access";

/**
 * Whether restricted values are shown. It starts off, and is in neither the address nor storage, so that no link
 * or reload reveals them in the user's name.
 */
export function useReveal(restricted: string[]) {
  const [{ on, error }, set] = useState<{ on: boolean; error?: Error }>({ on: false });
  const hidden = revealable(restricted);
  return {
    on,
    error,
    /** The fields that Reveal would add. */
    hidden,
    fields: eventFields(on ? hidden : []),
    toggle: () => set({ on: !on }),
    /** Takes the error of a read. If that was to reveal the values, they are hidden again, so that the rest stays. */
    hideOn(error?: Error) {
      if (on && error) set({ on: false, error });
    },
  };
}

export function Reveal({ reveal, what }: { reveal: ReturnType<typeof useReveal>; what: string }) {
  if (reveal.hidden.length === 0) {
    return embedded ? null : <p class="reveal">{what} are restricted, and you may not reveal them.</p>;
  }
  return (
    <div class={`reveal ${reveal.on ? "on" : ""}`}>
      <span>
        {what} are restricted. {reveal.on ? "Each read of them is" : "If you reveal them, the read is"} recorded in the
        system log. {!can("restricted") && `You may see only ${reveal.hidden.join(", ")}. `}
        {reveal.error && (
          <span class="failure" role="alert">
            Not revealed: {reveal.error.message}.
          </span>
        )}
      </span>
      <button type="button" onClick={reveal.toggle}>
        {reveal.on ? "Hide" : "Reveal"}
      </button>
    </div>
  );
}

/** Holds back figures that are made of restricted values, until the user reveals them. */
export function OnReveal({ what, fields, children }: { what: string; fields: string[]; children: ComponentChildren }) {
  const reveal = useReveal(fields);
  return (
    <>
      <Reveal reveal={reveal} what={what} />
      {reveal.on && children}
    </>
  );
}
