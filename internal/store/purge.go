package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/tree"
)

// A Sweep says which events a purge looks at, and which of those it takes.
type Sweep struct {
	After, Through int64
	Limit          int                     // it looks at whole segments, until they come to about so many ordinary events
	Groups         func([]byte) bool       // accepts the activity group of every event that Takes might take
	Takes          func(*event.Event) bool // is called in any order
	Fields         event.Set               // that Takes needs
	Holds          []purged.SparedScope    // that are in force
	Keep           time.Duration           // of the policy
}

// A Purge is events that a transaction is deleting. A read sees all of it or none.
type Purge struct {
	Done           int64 // the seq up to which it has looked
	Seqs           *roaring64.Bitmap
	Oldest, Newest event.Micros
	LastReceived   event.Micros
	PurgeDigest    tree.PurgeDigest

	rewrite *Rewrite
	sweep   Sweep
	now     event.Micros
	extents map[extentKey]purged.Extent
	flows   *flowHasher
	lost    []uint64     // the hashes of the flows that lose events
	leaves  []proof.Node // of some of the events that go
}

type extentKey struct {
	kind  purged.Kind
	group purged.Group
	hour  event.Micros
}

// Purge takes some events out of the log. If it finds any, the transaction must call [Purge.Publish] before it commits.
func (r *Rewrite) Purge(ctx context.Context, sweep Sweep) (*Purge, error) {
	p := &Purge{
		Done: sweep.After, Seqs: roaring64.New(), Oldest: event.MaxTime, Newest: event.MinTime,
		rewrite: r, sweep: sweep, now: event.MicrosOf(time.Now()), extents: map[extentKey]purged.Extent{}, flows: newFlowHasher(r.key),
	}
	err := p.run(ctx)
	return p, r.explain(err)
}

func (p *Purge) run(ctx context.Context) error {
	r, sweep := p.rewrite, p.sweep
	from, to := query.Overlapping(r.segments, segment.Range{Min: sweep.After + 1, Max: sweep.Through})
	for end, fill := from, 0.0; end < to; end++ {
		if fill += fillOf(r.segments[end]); fill*segment.MaxRows >= float64(sweep.Limit) {
			to = end + 1
		}
	}
	if p.Done = max(sweep.After, min(sweep.Through, r.head)); from < to {
		p.Done = min(p.Done, r.segments[to-1].Seqs.Max)
	}
	if err := r.checkSound(segment.Range{Min: sweep.After + 1, Max: p.Done}, true); err != nil {
		return err
	}
	emptied, err := p.takeFrom(ctx, r.segments[from:to])
	if err != nil {
		return err
	}
	if err := p.forgetCommits(ctx); err != nil || p.Seqs.IsEmpty() {
		return err
	}
	if err := p.replaceEmptied(ctx, emptied); err != nil {
		return err
	}
	p.PurgeDigest = tree.DigestOf(r.key, p.Seqs)
	slices.SortFunc(p.leaves, func(a, b proof.Node) int { return cmp.Compare(a.Last, b.Last) })
	return r.tree().Prune(ctx, p.Seqs, func(seqs *roaring64.Bitmap) ([]proof.Node, error) { return p.leavesOf(ctx, seqs) })
}

// replaceEmptied puts one empty segment in place of each run of those that have lost all their events, now or before.
func (p *Purge) replaceEmptied(ctx context.Context, emptied map[*segment.Segment]bool) error {
	all := p.rewrite.segments
	for start := 0; start < len(all); start++ {
		end, changed := start, false
		for ; end < len(all) && (emptied[all[end]] || all[end].Rows == 0 && !all[end].Unverified) &&
			(end == start || all[end-1].Seqs.Max+1 == all[end].Seqs.Min); end++ {
			changed = changed || emptied[all[end]]
		}
		if changed {
			if err := p.rewrite.replace(ctx, all[start:end], func(*segment.Builder) error { return nil }); err != nil {
				return err
			}
		}
		start = max(start, end-1)
	}
	return nil
}

// commitsLag is how far behind a purge the commits stay, so that a follower who has just been overtaken still
// has its fingerprint checked.
const commitsLag = 1 << 14

// forgetCommits deletes the rows of commits whose events have all been purged, up to commitsLag behind the purge.
func (p *Purge) forgetCommits(ctx context.Context) error {
	r, after, through := p.rewrite, p.sweep.After-commitsLag, p.Done-commitsLag
	if through <= max(after, 0) {
		return nil
	}
	var previous, last int64
	var commits []int64
	r.Queue(`SELECT coalesce(max(last_seq), 0) FROM commits WHERE log = $1 AND last_seq <= $2`, after).
		QueryRow(func(row pgx.Row) error { return row.Scan(&previous) })
	pg.ForEach(r.Queue(`SELECT last_seq FROM commits WHERE log = $1 AND last_seq > $2 AND last_seq <= $3 ORDER BY last_seq`, after, through),
		[]any{&last}, func() { commits = append(commits, last) })
	if err := r.Flush(ctx); err != nil || len(commits) == 0 {
		return err
	}
	retained := roaring64.New()
	if err := r.query().Seqs(ctx, query.Everything.Between(previous, last), retained); err != nil {
		return err
	}
	retained.AndNot(p.Seqs)
	events := retained.Iterator()
	commits = slices.DeleteFunc(commits, func(last int64) bool {
		kept := events.HasNext() && events.PeekNext() <= uint64(last)
		events.AdvanceIfNeeded(uint64(last + 1))
		return kept
	})
	r.Queue(`DELETE FROM commits WHERE log = $1 AND last_seq = ANY($2)`, commits)
	return r.Flush(ctx)
}

// A PurgeState is how far a log's purges have come, as reads see it.
type PurgeState struct {
	Number int32  `json:"purge"`
	Map    string `json:"trace"` // the SHA-256 of the purge map, in hex
}

// Publish makes the purge known to reads, and returns the state that it leaves. The log stays locked until the
// transaction ends, so little should follow.
func (p *Purge) Publish(ctx context.Context) (state PurgeState, err error) {
	r := p.rewrite
	if r.purgeMap == nil {
		return state, errNoPurgeMap
	}
	if err := r.expireLostFlows(ctx, p.sweep.Keep); err != nil {
		return state, r.explain(err)
	}
	var head int64
	r.publish()
	r.Queue(`UPDATE logs SET purges = purges + 1 WHERE id = $1 RETURNING head, purges`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&head, &state.Number) })
	if err := r.Flush(ctx); err != nil {
		return state, err
	}
	stored, err := r.purgeMap.With(slices.Collect(maps.Values(p.extents)), p.sweep.Holds, uint32(state.Number), head).Encode()
	if err != nil {
		return state, err
	}
	r.Queue(`INSERT INTO purge_traces AS t (log, events, purged_at, trace) VALUES ($1, $2, $3, $4)
		ON CONFLICT (log) DO UPDATE SET events = t.events + $2, purged_at = $3, trace = $4`, p.Seqs.GetCardinality(), time.Now(), stored)
	r.queueLostFlows(state.Number, head, p.sweep.Keep, p.lost)
	sum := sha256.Sum256(stored)
	state.Map = hex.EncodeToString(sum[:])
	return state, r.Flush(ctx)
}
