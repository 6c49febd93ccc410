package ledger

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// An audit computes a log's tree again, from its events and pruned subtrees, and compares it with what is stored. Each
// step is a short transaction of its own, so writers, merges and purges go on beside it.
type audit struct {
	log store.Log

	report func(Finding)
	sound  func(*event.Event)                   // called, in order, with each event that matches its leaf tag
	purged func(first, last int64, sealed bool) // called for each pruned subtree; sealed if its MAC is valid

	goal      int64          // the head that the current run is to reach, or 0 between runs
	read      int64          // the events up to this seq have been read
	frontier  proof.Frontier // of the recomputed tree; beyond read only after a pruned subtree
	lastFault int64          // the last seq whose hash is in doubt
	unsealed  bool
	reported  map[store.Fault]bool
}

// errUnreadable ends an audit that has reported why it cannot go on.
var errUnreadable = errors.New("the log cannot be read")

// size returns the seq up to which the log has been audited.
func (a *audit) size() int64 {
	if len(a.frontier) == 0 {
		return 0
	}
	return a.frontier[len(a.frontier)-1].Last
}

// step audits the next part of the log, and reports whether it has reached the head that the log had when the run
// began. The step after that begins a new run, over the events written since.
func (a *audit) step(ctx context.Context) (done bool, err error) {
	err = a.log.Inspect(ctx, func(in *store.Inspection) error {
		if a.goal == 0 {
			a.goal = max(in.Tree.Size, 0)
			a.checkHead(in)
		}
		if err := a.advance(ctx, in); err != nil || a.read < min(a.goal, in.Tree.Size) {
			return err
		}
		a.goal, done = 0, true
		return a.finish(ctx, in)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		a.report(Removed.of("the whole log is gone"))
		return false, errUnreadable
	}
	return done, err
}

func (a *audit) checkHead(in *store.Inspection) {
	t := in.Tree
	root := proof.FrontierOf(t.Size, t.Frontier).Root()
	switch {
	case a.unsealed:
	case !t.Sealed():
		a.unsealed = true
		a.report(Unsealed.of("the head, seq %d, was not written with the secret: events have been cut from the end, or the tree rewritten", t.Size))
	case t.Size > 0 && !bytes.Equal(in.Root, root[:]), !t.Whole():
		a.report(BadTree.of("the hashes in the log's row do not agree with its seal"))
	}
}

// finish ends a run. It reports stray segments, and rows beyond the head, and then compares the recomputed root with
// the sealed one.
func (a *audit) finish(ctx context.Context, in *store.Inspection) error {
	t := in.Tree
	for _, f := range in.Faults {
		switch {
		case a.reported[f]:
		case f.Kind == store.Surplus:
			a.report(Inserted.at(f.Seqs.Min, f.Seqs.Max, "a segment lies beyond the head, or over another"))
		case a.lastFault < f.Seqs.Min: // its events had all been purged, or it lies outside the log
			a.report(BadState.at(f.Seqs.Min, f.Seqs.Max, "the segment is missing or damaged, so reads of this range fail"))
		}
		a.reported[f] = true
	}
	var leftovers bool
	t.Queue(`SELECT EXISTS (SELECT FROM commits WHERE log = $1 AND last_seq > $2) OR EXISTS (SELECT FROM blocks WHERE log = $1 AND block >= $3)`,
		t.Size, t.Size>>tree.BlockLevel).QueryRow(func(row pgx.Row) error { return row.Scan(&leftovers) })
	if err := t.Flush(ctx); err != nil {
		return err
	}
	if leftovers {
		a.report(BadState.of("commits or hashes lie beyond the head"))
	}
	if a.unsealed || a.lastFault > 0 {
		return nil
	}
	root, err := t.Root(ctx, a.size())
	if errors.Is(err, tree.ErrTampered) || err == nil && root != a.frontier.Root() {
		a.doubt(Altered.at(1, a.size(), "somewhere in this range, the events or pruned subtrees do not give the sealed root"))
		return nil
	}
	return err
}

// doubt reports a range whose hashes cannot be trusted. The subtrees that contain it will differ too, so it also
// suppresses findings about them.
func (a *audit) doubt(f Finding) {
	a.lastFault = max(a.lastFault, *f.Last)
	a.report(f)
}

// checkIndexes reports each index that has been changed in the database. It checks one index in each transaction.
func (a *audit) checkIndexes(ctx context.Context) (err error) {
	checked := map[uuid.UUID]bool{}
	for more := true; more && err == nil; {
		err = a.log.Inspect(ctx, func(in *store.Inspection) error {
			i := slices.IndexFunc(in.Indexes, func(x *segment.Index) bool { return !checked[x.ID] })
			if more = i >= 0; !more {
				if in.BadIndexes > 0 {
					a.report(BadIndex.of("the summaries of %d indexes have been changed, so lookups are slow", in.BadIndexes))
				}
				return nil
			}
			x := in.Indexes[i]
			sound, err := in.CheckIndex(ctx, x)
			if checked[x.ID] = true; err == nil && !sound {
				a.report(BadIndex.at(x.Seqs.Min, x.Seqs.Max, "an index has been changed, so lookups in this range may fail"))
			}
			return err
		})
	}
	return err
}

// purgeState returns the log's stored purge number and purge map hash, and the purge digest of its pruned subtrees.
func (a *audit) purgeState(ctx context.Context) (p store.PurgeState, gone tree.PurgeDigest, err error) {
	err = a.log.Inspect(ctx, func(in *store.Inspection) error {
		t := in.Tree
		t.Queue(`SELECT coalesce(max(encode(sha256(trace), 'hex')), '') FROM purge_traces WHERE log = $1`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&p.Map) })
		t.QueuePruned(func(s tree.Pruned) { gone.Add(tree.DigestOfRange(t.Key, s.After(), s.Last)) }, `true`)
		p.Number = in.Purges
		return t.Flush(ctx)
	})
	return p, gone, err
}
