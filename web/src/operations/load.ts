// Alerts, schedules and streams change by themselves, and belong to no snapshot.
import { useState } from "preact/hooks";
import { type Answers, getAll } from "../api/client";
import { useListener } from "../state/useListener";
import { type Load, pause, useTask } from "../state/useLoad";

const pollMilliseconds = 10_000;

/** Has everything that `usePolled` shows read again at once. */
export const announceChange = () => dispatchEvent(new Event("operations"));

/** As `useLoad`, but it reads again and again. A value stays until the next comes, and never outlasts an error. */
export function usePolled<T>(key: string, load: (signal: AbortSignal) => Promise<T>): Load<T> {
  const [attempt, setAttempt] = useState(0);
  const [result, setResult] = useState<{ key: string; value?: T; error?: Error }>();
  const retry = () => setAttempt((n) => n + 1);
  useListener("operations", retry);
  useTask(`${attempt} ${key}`, async (signal) => {
    for (;;) {
      const outcome = await load(signal).then(
        (value) => ({ value }),
        (error: Error) => ({ error }),
      );
      if (!signal.aborted) setResult({ key, ...outcome });
      await pause(pollMilliseconds, signal);
    }
  });
  return { ...(result?.key === key && result), retry };
}

/** Every item of a list. */
export const useAll = <P extends keyof Answers>(path: P) => usePolled(path, (signal) => getAll(path, signal));
