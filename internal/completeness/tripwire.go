package completeness

import "slices"

// cursorMemory is how many cursors a walk remembers. A longer loop still
// trips the order or the count.
const cursorMemory = 64

// tripwire is the state of the proof between two pages.
type tripwire[T any] struct {
	source  Source[T]
	at      Position
	last    T // the last item admitted, once at.Delivered > 0
	cursors []string
}

// admit checks a whole page and then moves past it, so that no item of a
// faulty page is ever delivered.
func (t *tripwire[T]) admit(page Page[T]) error {
	snapshot, err := t.source.Snapshot(page)
	if err != nil {
		return err
	}
	if t.at.Delivered > 0 {
		if err := checkSame(t.at.Snapshot, snapshot); err != nil {
			return err
		}
		snapshot.Purged, snapshot.Unjudged = snapshot.Purged || t.at.Purged, max(snapshot.Unjudged, t.at.Unjudged)
	}
	if err := t.checkCursor(page); err != nil {
		return err
	}
	previous := &t.last
	for i := range page.Items {
		if before := t.at.Delivered + int64(i); before > 0 {
			switch order := t.source.Compare(*previous, page.Items[i]); {
			case order == 0:
				return Incomplete("item %d repeats the one before it", before+1)
			case order > 0:
				return Incomplete("item %d is out of order", before+1)
			}
		}
		previous = &page.Items[i]
	}
	delivered := t.at.Delivered + int64(len(page.Items))
	if err := checkCount(delivered, snapshot.Count, page.NextCursor); err != nil {
		return err
	}
	t.last = *previous
	t.at.Snapshot, t.at.Delivered, t.at.Cursor = snapshot, delivered, page.NextCursor
	return nil
}

func (t *tripwire[T]) checkCursor(page Page[T]) error {
	if page.NextCursor == "" {
		return nil
	}
	if len(page.Items) == 0 {
		return Incomplete("an empty page has a cursor, after %d items", t.at.Delivered)
	}
	if len(t.cursors) == cursorMemory {
		t.cursors = slices.Delete(t.cursors, 0, 1)
	}
	t.cursors = append(t.cursors, t.at.Cursor)
	if slices.Contains(t.cursors, page.NextCursor) {
		return Incomplete("a cursor came twice, after %d items", t.at.Delivered)
	}
	return nil
}

func checkSame(first, later Snapshot) error {
	switch {
	case later.Count != first.Count:
		return Incomplete("total_in_scope changed from %d to %d", first.Count, later.Count)
	case later.AsOf != first.AsOf:
		return Incomplete("as_of changed from %d to %d", first.AsOf, later.AsOf)
	case later.Fingerprint != first.Fingerprint:
		return Incomplete("the fingerprint changed")
	}
	return nil
}

// checkCount requires a cursor exactly when items are left.
func checkCount(delivered, total int64, cursor string) error {
	switch {
	case delivered > total:
		return Incomplete("%d items came, but total_in_scope is %d", delivered, total)
	case delivered < total && cursor == "":
		return Incomplete("the walk ended after %d of %d items", delivered, total)
	case delivered == total && cursor != "":
		return Incomplete("the walk goes on after all %d items", total)
	}
	return nil
}
