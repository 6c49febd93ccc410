// Each screen says what it shows, in the terms of an export, so that Export never has to guess.
import { createContext } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";
import type { List } from "../api/types";

/** A list that holds exactly what a screen shows. */
export interface Exportable {
  resource: List;
  /** Several, which share no item, where one query cannot say it all. Each gives a file. */
  query: URLSearchParams | URLSearchParams[];
  /** Set if the screen has said that its figures may lack purged events from outside its scope. */
  purged?: boolean;
}

export const ExportableContext = createContext<(what?: Exportable) => void>(() => {});

/** Offers something to the Export button, or nothing while the screen is loading. */
export function useExportable(what?: Exportable) {
  const offer = useContext(ExportableContext);
  const key = what && `${what.purged} ${what.resource}?${what.query}`;
  // biome-ignore lint/correctness/useExhaustiveDependencies: the key spells out all of `what`
  useLayoutEffect(() => {
    offer(what);
    return () => offer(undefined);
  }, [key]);
}
