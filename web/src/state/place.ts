// Back and Forward return to the same rows at the same height. Nothing of this outlasts a reload, which reads anew.
import { useLayoutEffect } from "preact/hooks";
import type { Moment } from "./snapshot";
import { useListener } from "./useListener";

/** What is remembered of one entry of the browser's history. */
interface Place {
  top?: number;
  /** The snapshot that was shown, and the scope that it was taken for. */
  shown?: { asked: string; moment: Moment };
}

const places = new Map<number, Place>();

export function currentPlace(): Place {
  if (!history.state?.place) history.replaceState({ place: Math.random() }, "");
  const place = places.get(history.state.place) ?? {};
  places.set(history.state.place, place);
  return place;
}

export const forgetPlaces = () => places.clear();

/** Scrolls to the top of a new screen, and back to where the user was on an old one, as its rows arrive. */
export function useScrollMemory(path: string) {
  const place = currentPlace();
  useListener("scroll", () => {
    if (place === currentPlace()) place.top = scrollY;
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is to run on each change of screen
  useLayoutEffect(() => scrollTo(0, 0), [path]);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const { top = scrollY } = place;
    place.top = top;
    const done = new AbortController();
    const growth = new ResizeObserver(() => {
      scrollTo(0, top);
      if (scrollY >= top - 1 && !document.querySelector("main .loading")) done.abort();
    });
    growth.observe(document.body);
    done.signal.onabort = () => growth.disconnect();
    for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => done.abort(), done);
    return () => done.abort();
  }, [place]);
}
