package ledger

import (
	"bytes"
	"context"
	"maps"
	"math/bits"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// A leg is the part of an audit that one transaction does. It merges events and pruned subtrees in order of seq.
type leg struct {
	*audit
	*store.Inspection
	subtrees []tree.Pruned // not yet added to the frontier
	blocks   map[int64]tree.Block
	commits  map[int64][]byte
}

// A leg ends once it has read about legEvents events or legSegments segments.
const (
	legEvents   = 8192
	legSegments = 512
)

// advance audits the next segments. A purged range costs the same however long it is.
func (a *audit) advance(ctx context.Context, in *store.Inspection) error {
	t := in.Tree
	from, to := query.Overlapping(in.Segments, segment.Range{Min: a.read + 1, Max: min(a.goal, t.Size)})
	end := min(a.goal, t.Size)
	for i, rows := from, 0; i < to; i++ {
		if rows += in.Segments[i].Rows; rows >= legEvents || i-from == legSegments {
			to, end = i+1, min(end, in.Segments[i].Seqs.Max)
		}
	}
	l := &leg{audit: a, Inspection: in, commits: map[int64][]byte{}}
	keep := func(s tree.Pruned) {
		if a.size() < s.Last && s.Last <= t.Size {
			l.subtrees = append(l.subtrees, s)
		}
	}
	t.QueuePruned(keep, `block BETWEEN $2 AND $3 ORDER BY block`, tree.BlockOf(a.size()+1), tree.BlockOf(end))
	t.QueuePruned(keep, `block > $2 ORDER BY block LIMIT 1`, tree.BlockOf(end))
	l.blocks = t.QueueBlocksBetween(tree.BlockOf(a.size()+1), tree.BlockOf(end))
	var last int64
	var root []byte
	pg.ForEach(t.Queue(`SELECT last_seq, root FROM commits WHERE log = $1 AND last_seq > $2 AND last_seq <= $3`, a.read, end),
		[]any{&last, &root}, func() { l.commits[last] = root })
	if err := t.Flush(ctx); err != nil {
		return err
	}
	if n := len(l.subtrees); n > 0 && l.subtrees[n-1].Last > end {
		beyond := t.QueueBlocks([]int64{tree.BlockOf(l.subtrees[n-1].Last)})
		if err := t.Flush(ctx); err != nil {
			return err
		}
		maps.Copy(l.blocks, beyond)
	}
	for _, s := range in.Segments[from:to] {
		if err := l.segment(ctx, s, end); err != nil {
			return err
		}
	}
	l.reach(max(end, a.size()))
	a.read = max(a.read, end)
	return nil
}

// segment audits the events of s that have not been read yet, up to seq end.
func (l *leg) segment(ctx context.Context, s *segment.Segment, end int64) error {
	sound, err := l.ReadSegment(ctx, s, func(v segment.View) {
		order := make([]int64, 0, s.Rows) // each seq, and its row
		for row := range s.Rows {
			if _, seq := v.TimeAndSeq(row); l.read < seq && seq <= end {
				order = append(order, (seq-s.Seqs.Min)<<16|int64(row))
			}
		}
		slices.Sort(order)
		var e event.Event
		var digester proof.Digester
		for _, place := range order {
			v.ReadEvent(int(uint16(place)), event.All, &e)
			l.event(&e, digester.Leaf(&e))
		}
	})
	if err == nil && !sound {
		l.Faults = append(slices.Clip(l.Faults), store.Fault{Seqs: s.Seqs, Kind: store.Damaged})
	}
	if l.reach(min(s.Seqs.Max, end)); err == nil && (!sound || s.Unverified) && l.lastFault < s.Seqs.Min {
		l.doubt(Altered.at(s.Seqs.Min, s.Seqs.Max, "the segment has been changed, or its events had been when they were converted"))
	}
	return err
}

func (l *leg) event(e *event.Event, leaf proof.Node) {
	l.reach(e.Seq - 1)
	if l.takePruned(e.Seq); e.Seq <= l.size() {
		l.report(Inserted.at(e.Seq, e.Seq, "the event has been purged, or is there twice"))
		return
	}
	switch tag := l.blocks[tree.BlockOf(e.Seq)].Tag(e.Seq); {
	case tag == nil:
		l.doubt(BadTree.at(e.Seq, e.Seq, "the tree has no tag of the event"))
	case !bytes.Equal(tag, l.Tree.Tag(leaf.Hash)):
		l.doubt(Altered.at(e.Seq, e.Seq, "the event is not the one that was stored"))
	default:
		if l.sound(e); e.Seq == l.Tree.Size && int64(e.ReceivedAt) != l.ReceivedAt {
			l.report(BadState.of("the log's clock is not the received_at of its last event"))
		}
	}
	l.add(leaf)
}

// reach extends the recomputed tree to seq. The caller has already added every event up to there, so the rest is
// either pruned or missing.
func (l *leg) reach(seq int64) {
	l.takePruned(seq)
	l.lack(seq)
}

// takePruned adds the pruned subtrees that begin at or before a seq.
func (l *leg) takePruned(seq int64) {
	for ; len(l.subtrees) > 0 && l.subtrees[0].After() < seq; l.subtrees = l.subtrees[1:] {
		n := l.subtrees[0]
		if n.Last <= l.size() {
			l.doubt(BadTree.at(n.After()+1, n.Last, "pruned subtrees overlap"))
			continue
		}
		l.lack(n.After())
		for l.size() > n.After() { // a purge has overtaken the audit
			l.frontier = l.frontier[:len(l.frontier)-1]
		}
		l.purged(n.After()+1, n.Last, l.Tree.Made(n))
		l.add(n.Node)
	}
}

// lack reports the events up to seq that are neither stored nor pruned, and adds placeholder nodes for them.
func (l *leg) lack(seq int64) {
	for first := l.size() + 1; first <= seq; {
		finding := Removed.at(first, seq, "the events are gone, and no purge took them")
		for _, f := range l.Faults {
			if f.Kind == store.Damaged && f.Seqs.Has(first) {
				finding = Altered.at(first, min(*finding.Last, f.Seqs.Max), "the segment that has these events has been changed")
			} else if f.Kind == store.Damaged && f.Seqs.Min > first {
				*finding.Last = min(*finding.Last, f.Seqs.Min-1)
			}
		}
		first = *finding.Last + 1
		l.doubt(finding)
	}
	for size := l.size(); size < seq; size = l.size() {
		level := min(bits.TrailingZeros64(uint64(size)), bits.Len64(uint64(seq-size))-1)
		l.frontier.Add(proof.Node{Level: level, Last: size + 1<<level}, nil)
	}
}

func (l *leg) add(n proof.Node) {
	l.compare(n)
	l.frontier.Add(n, l.compare)
	if stored, ok := l.commits[n.Last]; ok && l.lastFault == 0 {
		if root := l.frontier.Root(); !bytes.Equal(stored, root[:]) {
			l.report(BadTree.at(n.Last, n.Last, "the commit's root, from which fingerprints come, is not that of the events"))
		}
	}
}

// compare checks a subtree against its stored hash, if it is large enough to have one.
func (l *leg) compare(n proof.Node) {
	if n.Level < tree.BlockLevel || l.lastFault > n.After() {
		return
	}
	if stored, _ := l.blocks[tree.BlockOf(n.Last)].Hash(n.Level); stored != n.Hash {
		l.doubt(BadTree.at(n.After()+1, n.Last, "the stored hash is not that of the events"))
	}
}
