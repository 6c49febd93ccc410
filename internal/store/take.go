package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/tree"
)

// takeFrom chooses the events that go from some segments, and returns the segments that lose all of theirs. It
// rewrites those that lose some, each while it reads the next, if [RewriteMemory] has room for both.
func (p *Purge) takeFrom(ctx context.Context, segments []*segment.Segment) (emptied map[*segment.Segment]bool, err error) {
	var writing errgroup.Group
	writing.SetLimit(1)
	defer func() { err = cmp.Or(writing.Wait(), err) }()
	r, emptied, lastWeight := p.rewrite, map[*segment.Segment]bool{}, 0
	for i, s := range segments {
		if 2*lastWeight+3*s.Weight > RewriteMemory {
			if err := writing.Wait(); err != nil {
				return nil, err
			}
		}
		var write func() error
		err := r.readWhole(ctx, segments[i:i+1], func(v segment.View) error {
			switch rows, seqs := p.choose(v); {
			case len(rows) == 0:
			case s.Unverified: // a purge would leave no sign of the change
				return damagedAt("events", s.Seqs)
			case len(rows) == s.Rows:
				emptied[s] = true
			default:
				p.keepLeaves(v, rows, seqs)
				b := newBuilder()
				b.Copy(v, rows)
				write = func() error { return r.replaceWith(ctx, segments[i:i+1], b) }
			}
			return nil
		})
		if err != nil {
			return nil, err
		} else if write != nil {
			writing.Go(write)
			lastWeight = s.Weight
		}
	}
	return emptied, nil
}

// choose takes the events that go from one segment, and returns their ascending rows and the seq of each.
func (p *Purge) choose(v segment.View) (rows []int, seqs []int64) {
	fields := p.sweep.Fields | 1<<event.ActivityGroup | 1<<event.ParentCorrelationID
	var e event.Event
	var taken []uint64
	for row := range v.RowsWhere(segment.NameOf(event.ActivityGroup), p.sweep.Groups) {
		if _, seq := v.TimeAndSeq(row); p.sweep.After < seq && seq <= p.Done {
			if v.ReadEvent(row, fields, &e); p.sweep.Takes(&e) {
				rows, seqs, taken = append(rows, row), append(seqs, seq), append(taken, uint64(seq))
				p.note(&e)
			}
		}
	}
	slices.Sort(taken)
	p.Seqs.AddMany(taken)
	return rows, seqs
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

// maxLeaves bounds the leaf hashes that a purge keeps in memory.
const maxLeaves = 1 << 17

// keepLeaves computes the leaf hashes of rows that are being purged, while their segment is open. It skips blocks
// that are purged whole, for which the tree needs no leaves.
func (p *Purge) keepLeaves(v segment.View, rows []int, seqs []int64) {
	going := map[int64]int{}
	for _, seq := range seqs {
		going[tree.BlockOf(seq)]++
	}
	var digester proof.Digester
	var e event.Event
	for i, row := range rows {
		if going[tree.BlockOf(seqs[i])] < tree.BlockSize && len(p.leaves) < maxLeaves {
			v.ReadEvent(row, event.All, &e)
			p.leaves = append(p.leaves, digester.Leaf(&e))
		}
	}
}

// leavesOf returns the leaves of some events that go. It reads the events whose leaves are not at hand.
func (p *Purge) leavesOf(ctx context.Context, wanted *roaring64.Bitmap) (leaves []proof.Node, err error) {
	log, seqs := p.rewrite.query(), roaring64.New()
	for seq := range roaring64.Values(wanted) {
		if i, found := slices.BinarySearchFunc(p.leaves, int64(seq), func(n proof.Node, seq int64) int { return cmp.Compare(n.Last, seq) }); found {
			leaves = append(leaves, p.leaves[i])
		} else {
			seqs.Add(seq)
		}
	}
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
