package client

import (
	"cmp"
	"time"

	"github.com/auditapi/auditapi/internal/keyset"
)

// Some orders of entities or flows by a figure. [WithSort] takes the JSON name of
// any count, time or duration that they have, with a - before it for the greatest
// first. The figure then comes with each item.
const (
	MostEvents   Sort = "-event_count"
	MostFailures Sort = "-failure_count"
	Slowest      Sort = "-duration_us" // of flows
)

// A figure gives the int64 or the time by which a list is sorted.
type figure[T any] func(T) any

var entityFigures = map[string]figure[EntitySummary]{
	"event_count":     func(e EntitySummary) any { return e.EventCount },
	"failure_count":   func(e EntitySummary) any { return e.FailureCount },
	"first_timestamp": func(e EntitySummary) any { return e.FirstTimestamp },
	"last_timestamp":  func(e EntitySummary) any { return e.LastTimestamp },
}

var flowFigures = map[string]figure[FlowSummary]{
	"event_count":    func(f FlowSummary) any { return f.EventCount },
	"failure_count":  func(f FlowSummary) any { return f.FailureCount },
	"duration_us":    func(f FlowSummary) any { return int64(f.Duration) },
	"start":          func(f FlowSummary) any { return f.Start },
	"last_timestamp": func(f FlowSummary) any { return f.LastTimestamp },
}

func (f figure[T]) number(item T) int64 {
	value := f(item)
	if t, ok := value.(time.Time); ok {
		return t.UnixMicro()
	}
	n, _ := value.(int64)
	return n
}

// An order is how a walk checks a sort.
type order[T any] struct {
	compare  func(a, b T) int
	saved    func(T) any // gives the JSON of a T that has only what compare reads
	byFigure bool
}

func (f eventForm[T]) order(sort Sort) (o order[T], ok bool) {
	if byKey := eventOrders[sort]; byKey != nil {
		o.compare = func(a, b T) int { return byKey(f.key(a), f.key(b)) }
		o.saved = func(item T) any { return f.saved(f.key(item)) }
		return o, true
	}
	name, ties := keyset.ByFigure(string(sort))
	of, ok := f.figures[name]
	o.compare = func(a, b T) int {
		if ties.Descending() {
			a, b = b, a
		}
		return cmp.Or(cmp.Compare(of.number(a), of.number(b)), byTimeAndSeq(f.key(a), f.key(b)))
	}
	o.saved = func(item T) any { return map[string]any{"sort_key": f.key(item), name: of(item)} }
	o.byFigure = true
	return o, ok
}
