package query

import "slices"

// lowest keeps the smallest items of a stream, up to a limit, in memory for only that many.
type lowest[T any] struct {
	limit   int
	compare func(a, b T) int
	items   []T // once it is full, a heap with the last on top
}

func (l *lowest[T]) full() bool { return len(l.items) == l.limit }

// last returns the item that a full l would drop next.
func (l *lowest[T]) last() T { return l.items[0] }

func (l *lowest[T]) add(item T) {
	switch {
	case !l.full():
		if l.items = append(l.items, item); l.full() {
			for i := l.limit/2 - 1; i >= 0; i-- {
				l.sink(i)
			}
		}
	case l.compare(item, l.last()) < 0:
		l.items[0] = item
		l.sink(0)
	}
}

func (l *lowest[T]) sink(i int) {
	for child := 2*i + 1; child < len(l.items); i, child = child, 2*child+1 {
		if child+1 < len(l.items) && l.compare(l.items[child], l.items[child+1]) < 0 {
			child++
		}
		if l.compare(l.items[i], l.items[child]) >= 0 {
			return
		}
		l.items[i], l.items[child] = l.items[child], l.items[i]
	}
}

// sorted returns the items in order. It ends the heap.
func (l *lowest[T]) sorted() []T {
	slices.SortFunc(l.items, l.compare)
	return l.items
}
