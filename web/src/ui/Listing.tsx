import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Walk } from "../state/useWalk";
import { count, counted, type Noun } from "./format";
import { Failure, Loading, NothingInScope, PurgedBeyondScope } from "./states";

interface Props<T> {
  walk: Walk<T>;
  noun: Noun;
  controls?: ComponentChildren;
  children: ComponentChildren;
}

/** Frames a walk's items. It always says how many of how many are there, and says "all" only of a whole list. */
export function Listing<T>({ walk, noun, controls, children }: Props<T>) {
  const { items, total, whole, error } = walk;
  return (
    <section class="panel listing" aria-label={noun[1]}>
      <header>
        <p role="status" class="extent">
          {total !== undefined &&
            (whole ? wholeExtent(total, noun) : `Showing ${count(items.length)} of ${counted(total, noun)}`)}
          {walk.purged && " retained"}
        </p>
        <PurgedBeyondScope answer={walk} />
        <div class="controls">{controls}</div>
      </header>
      {items.length > 0 && children}
      {whole && total === 0 && <NothingInScope what={noun[1]} />}
      {walk.busy && <Loading lines={items.length > 0 ? 2 : 12} />}
      {error && <Failure error={error} retry={walk.more} />}
      {total !== undefined && !whole && !walk.busy && !error && <More left={total - items.length} more={walk.more} />}
    </section>
  );
}

const wholeExtent = (total: number, noun: Noun) => `Showing ${total > 1 ? "all " : ""}${counted(total, noun)}`;

/** A button that presses itself when it scrolls near. */
function More({ left, more }: { left: number; more(): void }) {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const near = (entries: IntersectionObserverEntry[]) => entries.some((entry) => entry.isIntersecting) && more();
    const observer = new IntersectionObserver(near, { rootMargin: "600px" });
    if (button.current) observer.observe(button.current);
    return () => observer.disconnect();
  }, [more]);

  return (
    <button ref={button} type="button" class="quiet more" onClick={more}>
      Show more ({count(left)} left)
    </button>
  );
}
