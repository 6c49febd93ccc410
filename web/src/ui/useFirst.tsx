import { useState } from "preact/hooks";
import { count } from "./format";

/** The first items of a long array that is already here, and a button that adds as many again while any are left. */
export function useFirst<T>(items: T[], step: number) {
  const [limit, setLimit] = useState(step);
  const more = items.length > limit && (
    <button type="button" class="quiet more" onClick={() => setLimit(2 * limit)}>
      Show more ({count(items.length - limit)} left)
    </button>
  );
  return [items.slice(0, limit), more] as const;
}
