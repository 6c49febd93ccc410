import { useState } from "preact/hooks";

/**
 * Whether restricted values are shown. It starts off, and is in neither the address nor storage, so that no link
 * or reload reveals them in the user's name.
 */
export function useReveal(restricted: string[]) {
  const [on, setOn] = useState(false);
  return { on, fields: on ? ["standard", ...restricted].join(",") : null, toggle: () => setOn(!on) };
}

export function Reveal({ reveal, what }: { reveal: ReturnType<typeof useReveal>; what: string }) {
  return (
    <div class={`reveal ${reveal.on ? "on" : ""}`}>
      <span>
        {what} are restricted. {reveal.on ? "Each read of them is" : "If you reveal them, the read is"} recorded in the
        system log.
      </span>
      <button type="button" onClick={reveal.toggle}>
        {reveal.on ? "Hide" : "Reveal"}
      </button>
    </div>
  );
}
