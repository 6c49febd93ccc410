package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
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
	Takes          func(*event.Event) bool // is called in any order
	Fields         event.Set               // that Takes needs
	Holds          []purged.Shelter        // that are in force
	Keep           time.Duration           // of the policy
}

// A Purge is events that a transaction is deleting. A read sees all of it or none.
type Purge struct {
	Done           int64 // the seq up to which it has looked
	Seqs           *roaring64.Bitmap
	Oldest, Newest event.Micros
	LastReceived   event.Micros
	Toll           tree.Toll

	rewrite *Rewrite
	sweep   Sweep
	now     event.Micros
	extents map[extentKey]purged.Extent
	flows   *flowHasher
	lost    []uint64 // the hashes of the flows that lose events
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
	emptied := map[*segment.Segment]bool{}
	for i := from; i < to; i++ {
		if err := p.takeFrom(ctx, r.segments[i:i+1], emptied); err != nil {
			return err
		}
	}
	if err := p.forgetCommits(ctx); err != nil || p.Seqs.IsEmpty() {
		return err
	}
	if err := p.replaceEmptied(ctx, emptied); err != nil {
		return err
	}
	p.Toll = tree.TollOf(r.key, p.Seqs)
	return r.tree().Prune(ctx, p.Seqs, func(seqs *roaring64.Bitmap) ([]proof.Node, error) { return p.leavesOf(ctx, seqs) })
}

// takeFrom chooses the events that go from one segment. It rewrites that, unless none go or all do.
func (p *Purge) takeFrom(ctx context.Context, one []*segment.Segment, emptied map[*segment.Segment]bool) error {
	r, s := p.rewrite, one[0]
	fields := p.sweep.Fields | 1<<event.ActivityGroup | 1<<event.ParentCorrelationID
	return r.readWhole(ctx, one, func(v segment.View) error {
		var e event.Event
		var taken []uint64
		for row := range s.Rows {
			if _, seq := v.TimeAndSeq(row); p.sweep.After < seq && seq <= p.Done {
				if v.ReadEvent(row, fields, &e); p.sweep.Takes(&e) {
					taken = append(taken, uint64(seq))
					p.note(&e)
				}
			}
		}
		slices.Sort(taken)
		switch p.Seqs.AddMany(taken); {
		case len(taken) == 0:
			return nil
		case s.Unverified: // a purge would leave no sign of the change
			return damagedAt("events", s.Seqs)
		case len(taken) == s.Rows:
			emptied[s] = true
			return nil
		}
		return r.replace(ctx, one, func(b *segment.Builder) error {
			b.Copy(v, func(seq int64) bool { return p.Seqs.Contains(uint64(seq)) })
			return nil
		})
	})
}

// note adds an event that goes to what reads will know of the purge.
func (p *Purge) note(e *event.Event) {
	p.Oldest, p.Newest, p.LastReceived = min(p.Oldest, e.Timestamp), max(p.Newest, e.Timestamp), max(p.LastReceived, e.ReceivedAt)
	x := purged.Extent{Group: purged.GroupOf(e.Values[event.ActivityGroup]), Oldest: e.Timestamp, Newest: e.Timestamp, First: e.Seq, Last: e.Seq}
	if e.Timestamp > p.now {
		x.Kind = purged.Future
	}
	key := extentKey{x.Kind, x.Group, e.Timestamp / event.Micros(time.Hour.Microseconds())}
	if old, ok := p.extents[key]; ok {
		x = x.Join(old)
	}
	p.extents[key] = x
	if id := e.Values[event.ParentCorrelationID]; id != nil {
		p.lost = append(p.lost, p.flows.hash(id))
	}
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

// leavesOf computes the leaves of some events that go.
func (p *Purge) leavesOf(ctx context.Context, seqs *roaring64.Bitmap) (leaves []proof.Node, err error) {
	log := p.rewrite.query()
	var hits []query.Hit
	for it := seqs.Iterator(); it.HasNext(); { // they lie in clusters, between the blocks that go whole
		const cluster = 16 * tree.BlockSize
		first := int64(it.PeekNext())
		found, err := log.First(ctx, query.Everything.Between(first-1, first-1+cluster), keyset.BySeq, cluster)
		if err != nil {
			return nil, err
		}
		hits = append(hits, slices.DeleteFunc(found, func(h query.Hit) bool { return !seqs.Contains(uint64(h.Seq)) })...)
		it.AdvanceIfNeeded(uint64(first + cluster))
	}
	var digester proof.Digester
	err = log.Read(ctx, hits, event.All, func(e *event.Event) error {
		leaves = append(leaves, digester.Leaf(e))
		return nil
	})
	return leaves, err
}

// commitsLag is how far behind a purge the commits stay, so that a follower who has just been overtaken still
// has its fingerprint checked.
const commitsLag = 1 << 14

// forgetCommits queues the deleting of the commits that have no event left.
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
	Trace  string `json:"trace"` // the SHA-256 in hex of what tells them which scopes have lost events
}

// Publish makes the purge known to reads, and returns the state that it leaves. The log stays locked until the
// transaction ends, so little should follow.
func (p *Purge) Publish(ctx context.Context) (state PurgeState, err error) {
	r := p.rewrite
	if r.trace == nil {
		return state, errNoTrace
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
	stored, err := r.trace.With(slices.Collect(maps.Values(p.extents)), p.sweep.Holds, uint32(state.Number), head).Encode()
	if err != nil {
		return state, err
	}
	r.Queue(`INSERT INTO purge_traces AS t (log, events, purged_at, trace) VALUES ($1, $2, $3, $4)
		ON CONFLICT (log) DO UPDATE SET events = t.events + $2, purged_at = $3, trace = $4`, p.Seqs.GetCardinality(), time.Now(), stored)
	r.queueLostFlows(state.Number, head, p.sweep.Keep, p.lost)
	sum := sha256.Sum256(stored)
	state.Trace = hex.EncodeToString(sum[:])
	return state, r.Flush(ctx)
}
