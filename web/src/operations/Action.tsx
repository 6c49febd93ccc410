import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../ui/Dialog";
import { submitted } from "../ui/forms";
import { Failure } from "../ui/states";
import { Text } from "../ui/Text";
import { announceChange } from "./load";

/** What the server shows only once, by what it is for. */
export type Secrets = [name: string, secret: string][];

export interface Action {
  title: string;
  /** The word on its button. */
  verb: string;
  /** What it will do, and the fields of its form. */
  body: ComponentChildren;
  run(form: FormData): Promise<{ secrets?: Secrets; next?: ComponentChildren } | undefined>;
}

/** Asks, sends once, and keeps the form if the server refuses. It then closes, unless there is more to show. */
export function ActionDialog({ action, onClose }: { action: Action; onClose(): void }) {
  const [{ busy, error, done }, set] = useState<{
    busy?: boolean;
    error?: Error;
    done?: Awaited<ReturnType<Action["run"]>>;
  }>({});
  async function submit(form: FormData) {
    if (busy) return;
    set({ busy: true });
    try {
      const done = await action.run(form);
      if (done?.secrets?.length || done?.next) set({ done });
      else onClose();
    } catch (error) {
      set({ error: error as Error });
    }
    announceChange(); // A request that got no answer may have worked.
  }

  return (
    <Dialog title={action.title} holdsWork onClose={onClose}>
      {done ? (
        <div class="form" role="status">
          {done.secrets?.map(([name, secret]) => (
            <p key={secret}>
              Copy the signing secret of <Text>{name}</Text> now. It is never shown again.
              <code class="secret">{secret}</code>
            </p>
          ))}
          {done.next}
        </div>
      ) : (
        <form class="form" onSubmit={submitted(submit)}>
          {action.body}
          {error && <Failure error={error} />}
          <button type="submit" class="primary" aria-disabled={busy}>
            {action.verb}
          </button>
        </form>
      )}
    </Dialog>
  );
}

export function ActionButton({
  action,
  open,
  label = action.verb,
}: {
  action: Action;
  open(action: Action): void;
  label?: string;
}) {
  return (
    <button type="button" aria-label={`${label}: ${action.title}`} onClick={() => open(action)}>
      {label}
    </button>
  );
}
