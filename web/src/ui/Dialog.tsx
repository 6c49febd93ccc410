import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** A modal dialog, open for as long as it is rendered. Focus then returns to where it was. */
export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>(":scope > header + * :is(input, button)")?.focus();
    return () => dialog?.close();
  }, []);

  return (
    <dialog ref={ref} aria-label={title} closedby="any" onCancel={onClose}>
      <header>
        <h2>{title}</h2>
        <CloseButton onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

export function CloseButton({ onClick }: { onClick(): void }) {
  return (
    <button type="button" class="quiet close" aria-label="Close" onClick={onClick}>
      ×
    </button>
  );
}
