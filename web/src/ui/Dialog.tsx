import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Text } from "./Text";

interface Props {
  title: string;
  /** Set while it holds work, which a stray click outside must not discard. */
  holdsWork?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. Focus then returns to where it was. */
export function Dialog({ title, holdsWork, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    const first = (selector: string) => dialog?.querySelector<HTMLElement>(`:scope > header + * ${selector}`);
    (first("input") ?? first("button"))?.focus();
    return () => dialog?.close();
  }, []);

  return (
    <dialog ref={ref} aria-label={title} closedby={holdsWork ? "closerequest" : "any"} onCancel={onClose}>
      <header>
        <h2>
          <Text>{title}</Text>
        </h2>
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
