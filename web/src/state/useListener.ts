import { useLayoutEffect, useState } from "preact/hooks";

/** Listens on the window for as long as the component is there. */
export function useListener<E extends Event>(type: string, listener: (event: E) => void) {
  useLayoutEffect(() => {
    addEventListener(type, listener as EventListener);
    return () => removeEventListener(type, listener as EventListener);
  }, [type, listener]);
}

/** Binds single keys, except while the user is typing or a dialog is open. */
export function useKeys(bindings: Record<string, () => void>) {
  useListener("keydown", (event: KeyboardEvent) => {
    const action = bindings[event.key];
    const typing =
      event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select, textarea");
    if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action();
  });
}

/** Draws the component again at each event of a type on the window. */
export function useRedraw(type: string) {
  const [, redraw] = useState({});
  useListener(type, () => redraw({}));
}
