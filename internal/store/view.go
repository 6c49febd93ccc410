package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/tree"
)

// A view is one log as it stood at one moment.
type view struct {
	*pg.Pipeline
	store *Store
	id    LogID
	key   *keyring.TenantKey

	// A stable view is a transaction in which none of its segments can go: it has a snapshot, or a lock that
	// rewrites need.
	stable bool
	connMu sync.Mutex // for the connection of a stable view, while workers share it
	ticket *admit.Ticket

	// These are set by the function that [view.queueState] returns.
	head       int64
	root       []byte
	receivedAt int64
	erasures   erasures
	*catalog
}

func (l Log) newView(ctx context.Context, p *pg.Pipeline, stable bool) *view {
	return &view{Pipeline: p, store: l.store, id: l.id, key: l.key, stable: stable, ticket: admit.From(ctx)}
}

func (v *view) segmentKey() segment.Key { return segment.Key{Secret: v.key.Segments(), Log: v.Log} }

// read runs work in a view. Most reads meet no rewrite, so it first tries without a transaction, and runs work again
// in one if that fails with errUnstable. work must therefore have no side effects while it can still fail that way.
func (l Log) read(ctx context.Context, work func(*view) error) error {
	v := l.newView(ctx, l.store.Read(int32(l.id)), false)
	if err := work(v); !errors.Is(err, errUnstable) {
		return v.explain(err)
	}
	return l.readStable(ctx, work)
}

func (l Log) readStable(ctx context.Context, work func(*view) error) error {
	return l.store.ReadSnapshot(ctx, int32(l.id), func(p *pg.Pipeline) error {
		v := l.newView(ctx, p, true)
		return v.explain(work(v))
	})
}

// query returns a [query.Log] over the view's segments.
func (v *view) query() *query.Log {
	return &query.Log{
		Segments: v.segments, Indexes: v.indexes, Loader: &segment.Loader{Cache: &v.store.Cache, Source: v.fetch},
		Need: func(bytes int) error { return v.ticket.Need(admit.Fold, bytes) },
	}
}

// tree returns the log's tree, whose tip is yet to be read.
func (v *view) tree() *tree.Tree {
	return &tree.Tree{Pipeline: v.Pipeline, Key: v.key, Leaves: func(ctx context.Context, after, through int64) (leaves []proof.Node, err error) {
		var digester proof.Digester
		err = v.query().Walk(ctx, query.Everything.Between(after, through), event.All, func(e *event.Event) error {
			leaves = append(leaves, digester.Leaf(e))
			return nil
		})
		return leaves, err
	}}
}

func (v *view) fingerprint(root []byte, seq int64) keyset.Fingerprint {
	return keyset.Fingerprint{Hash: proof.Position(root, seq), Purges: uint32(v.purges)}
}

// damagedAt returns the error of a read that needs what has been changed in the database.
func damagedAt(what string, seqs segment.Range) error {
	detail := fmt.Sprintf("the %s of seq %d to %d have been changed in the database; tell the operator, whose `auditapi verify` says more",
		what, seqs.Min, seqs.Max)
	return fmt.Errorf("%w%.0w", &problem.Error{Code: problem.IncompleteRead, Detail: detail}, tree.ErrTampered)
}

// explain turns a [segment.DamageError] into a problem that names the range of seq. It returns other errors
// unchanged.
func (v *view) explain(err error) error {
	damage, ok := errors.AsType[*segment.DamageError](err)
	if !ok || v.catalog == nil {
		return err
	}
	if i := slices.IndexFunc(v.segments, func(s *segment.Segment) bool { return s.ID == damage.Blob.ID }); i >= 0 {
		return damagedAt("events", v.segments[i].Seqs)
	}
	if i := slices.IndexFunc(v.indexes, func(x *segment.Index) bool { return x.ID == damage.Blob.ID }); i >= 0 {
		return damagedAt("indexes", v.indexes[i].Seqs)
	}
	return err
}

// checkSound fails if a segment in seqs is missing or damaged. If lenient is set it accepts Unverified segments,
// whose events were already changed when they were converted, so that they can be copied out.
func (v *view) checkSound(seqs segment.Range, lenient bool) error {
	for _, f := range v.faults {
		if f.Seqs.Meets(seqs) {
			return damagedAt("events", f.Seqs)
		}
	}
	if !lenient && v.unverified.Meets(seqs) {
		from, to := query.Overlapping(v.segments, seqs)
		for _, s := range v.segments[from:to] {
			if s.Unverified {
				return damagedAt("events", s.Seqs)
			}
		}
	}
	return nil
}

// answerFactor is how many times its size an event takes in an answer, whose buffer is copied as it grows.
const answerFactor = 3

// sizeOf returns about as many bytes as e takes as JSON.
func sizeOf(e *event.Event) int { return 128 + e.Size() + len(e.Labels)*len(`"":"",`) }

// deliver calls yield with the hits' events until it returns false, and returns how many it took. It fails with
// errUnstable only before the first.
func (v *view) deliver(ctx context.Context, hits []query.Hit, fields event.Set, yield func(*event.Event) bool) (taken int, err error) {
	size := 0
	err = v.query().ReadBatches(ctx, hits, fields, func(events []event.Event) (bool, error) {
		if !v.stable && len(events) < len(hits) {
			return false, errUnstable
		}
		for i := range events {
			if size += answerFactor * sizeOf(&events[i]); size > 128<<10 {
				if err := v.ticket.Need(admit.Answer, size); err != nil {
					return false, err
				}
			}
			if !yield(&events[i]) {
				return false, nil
			}
			taken++
		}
		return true, nil
	})
	return taken, err
}
