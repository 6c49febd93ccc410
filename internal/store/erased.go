package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
)

// An erasure changes the answers that depend on restricted values, and adds no event to the log. So the log's row counts
// the rewrites that have erased something, and the fingerprint of such an answer says which count it saw.

// erasures is that part of a log's row.
type erasures struct {
	count uint32
	head  int64 // of the log, at the last
}

// ErrErased ends a read of restricted values on a snapshot that an erasure may have changed.
var ErrErased = problem.New(problem.Erased, "an erasure has destroyed restricted values on which this answer depends, and it may have "+
	"come after the snapshot; start a new read without the cursor, as_of and fingerprint")

// checkErasures counts the events that a read cannot judge, and fails if it has any and its snapshot may be older than
// their erasure.
func (v *view) checkErasures(ctx context.Context, sc *scope.Scope, s Snapshot, page *Page) (err error) {
	now := v.erasures.count + 1
	seen := page.Fingerprint.Erasures
	if seen == 0 {
		page.Fingerprint.Erasures = now
	}
	if seen == now && slices.ContainsFunc(s.Expect, func(m Mark) bool { return m.OfCursor }) {
		return nil
	}
	doubted := *sc
	doubted.Filter = sc.Filter.Unjudged(sc.Reads)
	page.Unjudged, err = v.query().Count(ctx, query.Select(&doubted, page.AsOf))
	if err == nil && page.Unjudged > 0 && (s.AsOf < v.erasures.head || s.AsOf == v.erasures.head && seen != now) {
		return ErrErased
	}
	return err
}

// Unerased fails with [ErrErased] unless tx sees no erasure since an answer with a fingerprint depended on restricted values.
func (l Log) Unerased(ctx context.Context, tx pgx.Tx, f keyset.Fingerprint) error {
	var count uint32
	if err := tx.QueryRow(ctx, `SELECT erasures FROM logs WHERE id = $1`, l.id).Scan(&count); err != nil || f.Erasures == 0 || f.Erasures == count+1 {
		return err
	}
	return ErrErased
}
