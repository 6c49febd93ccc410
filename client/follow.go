package client

import (
	"context"
	"strconv"

	"github.com/auditapi/auditapi/internal/completeness"
)

// Follow tails a log: it calls fn with every event in scope, once each and in
// the order of seq, however late its timestamp. It returns only with an error:
// fn's, ctx's, or the reason that it could not go on without a gap.
//
// With a zero position it starts after scope.AfterSeq; [CompletenessRead.Snapshot]
// gives the AfterSeq and Fingerprint that mean "from now". If fn stores next
// together with its work, a later call goes on from there. When the log has
// grown by nothing in scope, fn gets no items and a new position.
//
// It takes [WithFields], [WithPageSize] and [WithPollInterval].
func (c *Client) Follow(ctx context.Context, scope Scope, from Position, fn func(items []Event, next Position) error, options ...ReadOption) error {
	return typedForm.follow(ctx, c, scope, from, fn, options)
}

// FollowRaw is [Client.Follow] with each event left as JSON.
func (c *Client) FollowRaw(ctx context.Context, scope Scope, from Position, fn func(items []RawEvent, next Position) error, options ...ReadOption) error {
	return rawForm.follow(ctx, c, scope, from, fn, options)
}

func (f eventForm[T]) follow(ctx context.Context, c *Client, scope Scope, from Position, fn func([]T, Position) error, options []ReadOption) error {
	o, err := gather(options, "WithFields", "WithPageSize", "WithPollInterval")
	if err != nil {
		return err
	}
	if scope.AsOf != nil {
		return invalid("a scope that is pinned with AsOf cannot be followed")
	}
	start := completeness.Point{Seq: scope.AfterSeq, Fingerprint: scope.Fingerprint}
	scope.AfterSeq, scope.Fingerprint, o.sort = 0, "", Seq
	all, err := f.list(c, scope, o)
	if err != nil {
		return err
	}
	log := completeness.Log[T]{
		Start: start,
		Idle:  func(ctx context.Context) error { return sleep(ctx, o.poll) },
		After: func(point completeness.Point) completeness.Source[T] {
			l := all.clone()
			l.afterSeq = point.Seq
			l.query.Set("after_seq", strconv.FormatInt(point.Seq, 10))
			setText(l.query, "fingerprint", point.Fingerprint)
			source := l.source()
			source.Name = "follow " + all.name()
			return source
		},
	}
	return log.Follow(ctx, from.at, batches(fn))
}
