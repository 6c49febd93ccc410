package client

import (
	"context"
	"maps"
	"strconv"
	"time"

	"github.com/auditapi/auditapi/internal/completeness"
)

// timeline fixes a snapshot of l and finds its extent in time.
//
// The server resolves a time such as "-30d" anew for each walk, so no two
// walks may rely on it to agree. The oldest event therefore replaces "from",
// and only then is the whole counted, by the request whose newest event replaces "to".
func (l eventList[T]) timeline(ctx context.Context) (completeness.Timeline[T], error) {
	oldest, whole, err := l.first(ctx, Oldest)
	if err != nil || whole.Count == 0 {
		return completeness.Timeline[T]{Whole: whole}, err
	}
	pinned := l.clone()
	pinned.asOf = &whole.AsOf
	pinned.query.Set("as_of", strconv.FormatInt(whole.AsOf, 10))
	pinned.query.Set("fingerprint", whole.Fingerprint)
	newest, counted, err := pinned.within(completeness.Span{From: oldest}).first(ctx, Newest)
	if err != nil {
		return completeness.Timeline[T]{}, err
	}
	mayHaveGrown := l.query.Has("to") && l.to.IsZero()
	if counted.Count < whole.Count || (counted.Count > whole.Count && !mayHaveGrown) {
		return completeness.Timeline[T]{}, completeness.Incomplete("total_in_scope changed from %d to %d", whole.Count, counted.Count)
	}
	whole.Count = counted.Count
	return completeness.Timeline[T]{
		Whole:  whole,
		Extent: completeness.Span{From: oldest, To: newest.Add(time.Microsecond)},
		Within: func(span completeness.Span) completeness.Source[T] { return pinned.within(span).source() },
	}, nil
}

// first returns the time of the first event in an order, and the snapshot.
func (l eventList[T]) first(ctx context.Context, sort Sort) (time.Time, completeness.Snapshot, error) {
	l = l.clone()
	l.pageSize = 1
	l.query.Set("sort", string(sort))
	l.query.Set("fields", "id")
	page, err := l.fetch(ctx, completeness.Request{})
	if err != nil {
		return time.Time{}, completeness.Snapshot{}, err
	}
	snapshot, err := l.source().Snapshot(page)
	if err == nil && int64(len(page.Items)) != min(snapshot.Count, 1) {
		err = completeness.Incomplete("a page of 1 has %d of %d items", len(page.Items), snapshot.Count)
	}
	if err != nil || snapshot.Count == 0 {
		return time.Time{}, snapshot, err
	}
	return l.key(page.Items[0]).Timestamp, snapshot, nil
}

// within narrows l to a span. A To that is zero, or past the last time that
// RFC 3339 can write, leaves l's own upper bound.
func (l eventList[T]) within(span completeness.Span) eventList[T] {
	l = l.clone()
	l.from = span.From
	l.query.Set("from", span.From.UTC().Format(time.RFC3339Nano))
	if to, err := span.To.UTC().MarshalText(); err == nil && !span.To.IsZero() {
		l.to = span.To
		l.query.Set("to", string(to))
	}
	return l
}

func (l eventList[T]) clone() eventList[T] {
	l.query = maps.Clone(l.query)
	return l
}
