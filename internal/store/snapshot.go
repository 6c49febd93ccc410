package store

import (
	"context"
	"errors"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
)

// AtHead is the as_of of a read that takes whatever the log holds.
const AtHead = math.MaxInt64

// A Snapshot names the events that a read may see.
type Snapshot struct {
	AsOf   int64   // or AtHead
	Expect []Point // the read fails unless the log still has each of them
}

// purgesBefore returns how many of a log's purges are known to have come before the snapshot.
func (s Snapshot) purgesBefore(all uint32) (known uint32) {
	if s.AsOf == AtHead {
		return all
	}
	for _, point := range s.Expect {
		if point.Seq <= s.AsOf {
			known = max(known, point.Fingerprint.Purges)
		}
	}
	return known
}

// A Point is a seq, and the fingerprint that the log had there.
type Point struct {
	Seq         int64
	Fingerprint keyset.Fingerprint
	OfCursor    bool // the read goes on with a walk that began there
}

// Pin checks a snapshot, and returns its AsOf and Fingerprint.
func (l Log) Pin(ctx context.Context, s Snapshot) (page Page, err error) {
	err = l.read(ctx, func(v *view) error { return v.pin(ctx, s, 0, &page) })
	return page, err
}

// Expect fails, as a read would, unless the log that tx sees has each of the points. It takes no lock.
func (l Log) Expect(ctx context.Context, tx pgx.Tx, points []Point) error {
	v := l.newView(ctx, pg.In(tx, int32(l.id)), true)
	return v.pin(ctx, Snapshot{AsOf: AtHead, Expect: points}, 0, new(Page))
}

// pin reads the log's state, checks a snapshot against it, and sets the page's AsOf and Fingerprint.
func (v *view) pin(ctx context.Context, s Snapshot, afterSeq int64, page *Page) error {
	settle := v.queueState()
	roots := map[int64][]byte{0: nil}
	fetch := func(seq int64) {
		if _, ok := roots[seq]; ok || seq == AtHead {
			return
		}
		roots[seq] = nil
		v.Queue(`SELECT root FROM commits WHERE log = $1 AND last_seq >= $2 ORDER BY last_seq LIMIT 1`, seq).
			QueryRow(func(row pgx.Row) error {
				var root []byte
				if err := row.Scan(&root); !errors.Is(err, pgx.ErrNoRows) {
					roots[seq] = root
					return err
				}
				return nil
			})
	}
	fetch(s.AsOf)
	for _, point := range s.Expect {
		fetch(point.Seq)
	}

	if err := settle(ctx); err != nil {
		return err
	}
	for _, point := range s.Expect {
		now := v.fingerprint(roots[point.Seq], point.Seq)
		if point.Seq > v.head || now.Hash != point.Fingerprint.Hash || now.Purges < point.Fingerprint.Purges {
			return v.disown(point)
		}
	}
	switch {
	case s.AsOf != AtHead && s.AsOf > v.head:
		return problem.New(problem.InvalidParameter, "as_of=%d is beyond the log's head, which is %d", s.AsOf, v.head)
	case afterSeq > v.head:
		return problem.New(problem.InvalidParameter, "after_seq=%d is beyond the log's head, which is %d", afterSeq, v.head)
	case s.AsOf == AtHead:
		page.AsOf, page.Fingerprint = v.head, v.fingerprint(v.root, v.head)
	default:
		page.AsOf, page.Fingerprint = s.AsOf, v.fingerprint(roots[s.AsOf], s.AsOf)
	}
	for _, point := range s.Expect {
		if point.Seq == s.AsOf {
			page.Fingerprint.Erasures = point.Fingerprint.Erasures
		}
	}
	return nil
}
