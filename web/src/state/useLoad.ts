import { useEffect, useState } from "preact/hooks";

/** While neither `value` nor `error` is set, the load is under way. */
export interface Load<T> {
  value?: T;
  error?: Error;
  retry(): void;
}

/**
 * Runs `load` whenever `key` changes, and abandons the run before. The key must spell out all that the load
 * depends on. The result of one key is never returned for another.
 */
export function useLoad<T>(key: string, load: (signal: AbortSignal) => Promise<T>): Load<T> {
  const [attempt, setAttempt] = useState(0);
  const [result, setResult] = useState<{ run: string; value?: T; error?: Error }>();
  const run = `${attempt} ${key}`;

  useTask(run, async (signal) => {
    setResult(undefined);
    const outcome = await load(signal).then(
      (value) => ({ value }),
      (error: Error) => ({ error }),
    );
    if (!signal.aborted) setResult({ run, ...outcome });
  });

  return { ...(result?.run === run && result), retry: () => setAttempt((n) => n + 1) };
}

/** Starts `task` whenever `key` changes. Its signal aborts at the next change, or when the component goes. */
export function useTask(key: string, task: (signal: AbortSignal) => unknown) {
  // biome-ignore lint/correctness/useExhaustiveDependencies: the key stands for all that the task depends on
  useEffect(() => {
    const controller = new AbortController();
    task(controller.signal);
    return () => controller.abort();
  }, [key]);
}

/** Resolves after a while, or never if the signal aborts first. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => setTimeout(() => signal.aborted || resolve(), milliseconds));
}
