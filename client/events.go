package client

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/completeness"
	"github.com/auditapi/auditapi/internal/keyset"
)

const (
	eventsPath = "/v1/events"
	flowsPath  = "/v1/flows"
)

// Events returns a read of every event in scope. It takes [WithFields],
// [WithSort] and [WithPageSize]. A fault in its arguments comes out when the read runs.
func (c *Client) Events(scope Scope, options ...ReadOption) CompletenessRead[Event] {
	return typedForm.read(c, scope, options)
}

// RawEvents is [Client.Events] with each event left as JSON.
func (c *Client) RawEvents(scope Scope, options ...ReadOption) CompletenessRead[RawEvent] {
	return rawForm.read(c, scope, options)
}

// PageOptions chooses one page.
type PageOptions struct {
	// Limit is the most items to return; 0 gives the default. For a count alone
	// use [CompletenessRead.Count].
	Limit int
	// Cursor is the NextCursor of the page before, which had the same scope and sort.
	Cursor string
	// Sort and Fields are as [WithSort] and [WithFields].
	Sort   Sort
	Fields []string
	// SkipTotal spares the server the count.
	SkipTotal bool
}

// EventPage returns one page, for a screen. Whatever must reach every event uses [Client.Events].
func (c *Client) EventPage(ctx context.Context, scope Scope, options PageOptions) (Page[Event], error) {
	return typedForm.page(ctx, c, scope, options, nil)
}

func (f eventForm[T]) page(ctx context.Context, c *Client, scope Scope, options PageOptions, more []ReadOption) (Page[T], error) {
	o, err := gather(more, f.options...)
	if err = cmp.Or(err, checkFields(options.Fields)); err != nil {
		return Page[T]{}, err
	}
	o.fields, o.sort, o.pageSize = options.Fields, options.Sort, cmp.Or(options.Limit, keyset.DefaultLimit)
	l, err := f.list(c, scope, o)
	if err != nil {
		return Page[T]{}, err
	}
	if options.SkipTotal {
		l.query.Set("include_total", "false")
	}
	page, err := l.page(ctx, o.pageSize, completeness.Request{Cursor: options.Cursor})
	return Page[T](page), err
}

func (f eventForm[T]) read(c *Client, scope Scope, options []ReadOption) CompletenessRead[T] {
	o, err := gather(options, append([]string{"WithFields", "WithSort", "WithPageSize"}, f.options...)...)
	if err != nil {
		return CompletenessRead[T]{err: err}
	}
	l, err := f.list(c, scope, o)
	if err != nil {
		return CompletenessRead[T]{err: err}
	}
	read := CompletenessRead[T]{source: l.source()}
	// The server takes after_seq only in the order of seq, and an entity or a flow may lie in several slices of time.
	if f.path == eventsPath && !l.query.Has("after_seq") {
		read.timeline = l.timeline
	}
	return read
}

// eventList is a list of events, with the bounds that the client can check
// each of them against.
type eventList[T any] struct {
	list[T]
	bounds

	key          func(T) SortKey
	order        order[T]
	pageSize     int
	retainedOnly bool
}

func (f eventForm[T]) list(c *Client, scope Scope, o readOptions) (eventList[T], error) {
	query, err := scope.query()
	if err != nil {
		return eventList[T]{}, err
	}
	if query.Has("after_seq") {
		o.sort = cmp.Or(o.sort, Seq)
	}
	o.sort = cmp.Or(o.sort, Newest)
	order, ok := f.order(o.sort)
	if !ok {
		return eventList[T]{}, invalid("the sort %q is none of %q", o.sort, slices.Concat(keyset.Sorts, slices.Sorted(maps.Keys(f.figures))))
	}
	bounds := scope.bounds()
	if order.byFigure && f.path == flowsPath { // the figure covers the whole flow, and so may the key
		bounds.from, bounds.to = time.Time{}, time.Time{}
	}
	if o.pageSize < 0 || o.pageSize > keyset.MaxLimit {
		return eventList[T]{}, invalid("the limit of a page is from 1 to %d, not %d", keyset.MaxLimit, o.pageSize)
	}
	maps.Copy(query, o.parameters)
	query.Set("sort", string(o.sort))
	setText(query, "fields", strings.Join(o.fields, ","))
	return eventList[T]{
		list:   list[T]{c, f.path, query, f.decode},
		bounds: bounds,
		key:    f.key, order: order, pageSize: cmp.Or(o.pageSize, keyset.MaxLimit), retainedOnly: scope.RetainedOnly,
	}, nil
}

func (l eventList[T]) source() completeness.Source[T] {
	return completeness.Source[T]{
		Name:         l.name(),
		Fetch:        l.fetch,
		Compare:      l.order.compare,
		Key:          l.order.saved,
		RetainedOnly: l.retainedOnly,
	}
}

func (l eventList[T]) fetch(ctx context.Context, r completeness.Request) (completeness.Page[T], error) {
	page, err := l.page(ctx, l.pageSize, r)
	if err != nil {
		return page, err
	}
	if l.asOf != nil && page.AsOf != *l.asOf {
		return completeness.Page[T]{}, completeness.Incomplete("as_of is %d, but the scope pins %d", page.AsOf, *l.asOf)
	}
	for i := range page.Items {
		if key := l.key(page.Items[i]); key.Seq > page.AsOf || !l.hold(key) {
			return completeness.Page[T]{}, completeness.Incomplete("event %s lies outside the snapshot or the scope", key.ID)
		}
	}
	return page, nil
}

// bounds is the part of a scope that shows in an event's keys.
type bounds struct {
	from, to time.Time // zero for none
	afterSeq int64
	asOf     *int64
}

func (s Scope) bounds() bounds {
	b := bounds{from: s.From, to: s.To, afterSeq: s.AfterSeq}
	if s.AsOf != nil {
		b.asOf = new(*s.AsOf)
	}
	return b
}

// hold compares times as the server does, cut to the microsecond.
func (b bounds) hold(key SortKey) bool {
	at := key.Timestamp.UnixMicro()
	return key.Seq > b.afterSeq && (b.from.IsZero() || at >= b.from.UnixMicro()) && (b.to.IsZero() || at < b.to.UnixMicro())
}
