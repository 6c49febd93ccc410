package store

import (
	"bytes"
	"context"
	"math/bits"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/proof"
)

// A leg is the part of an audit that one transaction does. It merges rows and stumps in order of seq.
type leg struct {
	*Audit
	view    *view
	stumps  []stump // that are yet to come
	blocks  map[int64]block
	commits map[int64][]byte
	marker  *marker
	filer   filer

	// A row without its mark waits here, in case the next row is the true one of that seq.
	suspect *proof.Node
}

func blockEnd(seq int64) int64 { return (blockOf(seq) + 1) << blockLevel }

// advance audits the next rows. However long a stretch without rows is, it takes no time.
func (a *Audit) advance(ctx context.Context, v *view) error {
	next := v.head
	q := v.newQuery()
	v.queue(q, "SELECT coalesce((SELECT seq"+q.bySeq(everything.between(a.read, v.head))+" ORDER BY seq_block(seq), seq LIMIT 1), "+q.bind(next)+")").
		QueryRow(func(row pgx.Row) error { return row.Scan(&next) })
	stumps, err := v.stumpsFrom(ctx, blockOf(a.Size()+1), auditBlocks)
	if err != nil {
		return err
	}
	stumps = slices.DeleteFunc(stumps, func(n stump) bool { return n.Last <= a.Size() || n.Last > v.head })
	end := min(v.head, blockEnd(a.goal), blockEnd(next)+(auditBlocks-1)*blockSize)
	if len(stumps) > 0 { // others may follow those that have been read
		end = min(end, blockEnd(stumps[len(stumps)-1].Last))
	}

	var wanted []int64
	for b := blockOf(next); b <= blockOf(end); b++ {
		wanted = append(wanted, b)
	}
	for _, n := range stumps {
		wanted = append(wanted, blockOf(n.Last))
	}
	l := &leg{
		Audit: a, view: v, stumps: stumps, blocks: v.queueBlocks(wanted), commits: v.queueCommits(next-1, end),
		marker: newMarker(a.Key), filer: newFiler(v.dict, a.Session),
	}
	if err := v.eachRow(ctx, a.Key, everything.between(a.read, end), l.row); err != nil {
		return err
	}
	l.reach(max(end, a.Size()))
	a.read = max(a.read, end)
	return nil
}

// queueCommits returns a map that has the roots after the commits in a range, once the view is flushed.
func (v *view) queueCommits(after, upTo int64) map[int64][]byte {
	roots := map[int64][]byte{}
	v.batch.Queue(`SELECT last_seq, root FROM commits WHERE log = $1 AND last_seq > $2 AND last_seq <= $3`, int32(v.log), after, upTo).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				roots[readInt64(rows.RawValues()[0])] = bytes.Clone(rows.RawValues()[1])
			}
			return rows.Err()
		})
	return roots
}

func (l *leg) row(r *storedRow) {
	if l.suspect != nil && l.suspect.Last == r.seq {
		l.suspect = nil
		l.Report(Inserted.At(r.seq, r.seq, "the seq has more than one row"))
	}
	l.reach(r.seq - 1)
	if l.takeStumps(r.seq); r.seq <= l.Size() {
		l.Report(Inserted.At(r.seq, r.seq, "the seq already has a row, or has been purged"))
		return
	}
	leaf, mark := proof.Node{Last: r.seq, Hash: r.leaf}, markOf(l.blocks[blockOf(r.seq)].marks, r.seq)
	switch {
	case r.sealed == nil, mark != nil && !bytes.Equal(mark, l.marker.mark(r.leaf)):
		l.suspect = &proof.Node{Last: r.seq}
		return
	case mark == nil:
		l.doubt(BadTree.At(r.seq, r.seq, "the tree has no mark of the event"))
	default:
		l.Sound(r.sealed)
		if wrong := l.filer.check(r); wrong != "" {
			l.Report(Misfiled.At(r.seq, r.seq, "a search could miss the event: "+wrong))
		}
		if r.seq == l.view.head && int64(r.sealed.ReceivedAt) != l.view.receivedAt {
			l.Report(BadState.Of("the log's clock is not the received_at of its last event"))
		}
	}
	l.add(leaf)
}

// reach grows the tree up to a seq, before which no more rows will come.
func (l *leg) reach(seq int64) {
	if n := l.suspect; n != nil {
		l.suspect = nil
		l.doubt(Altered.At(n.Last, n.Last, "the event is not the one that was stored"))
		l.add(*n)
	}
	l.takeStumps(seq)
	l.lack(seq)
}

// takeStumps adds the stumps that begin at or before a seq.
func (l *leg) takeStumps(seq int64) {
	for ; len(l.stumps) > 0 && l.stumps[0].After() < seq; l.stumps = l.stumps[1:] {
		n := l.stumps[0]
		if n.Last <= l.Size() {
			l.doubt(BadTree.At(n.After()+1, n.Last, "stumps overlap"))
			continue
		}
		l.lack(n.After())
		for l.Size() > n.After() { // a purge has overtaken the audit
			l.frontier = l.frontier[:len(l.frontier)-1]
		}
		l.Purged(n.After()+1, n.Last, n.sealed(l.Key, l.Log))
		l.add(n.Node)
	}
}

// lack reports what is missing up to a seq, and fills the gap.
func (l *leg) lack(seq int64) {
	if l.Size() < seq {
		l.doubt(Removed.At(l.Size()+1, seq, "the events are gone, and no purge took them"))
	}
	for size := l.Size(); size < seq; size = l.Size() {
		level := min(bits.TrailingZeros64(uint64(size)), bits.Len64(uint64(seq-size))-1)
		l.frontier.Add(proof.Node{Level: level, Last: size + 1<<level}, nil)
	}
}

func (l *leg) add(n proof.Node) {
	l.compare(n)
	l.frontier.Add(n, l.compare)
	if stored, ok := l.commits[n.Last]; ok && l.lastFault == 0 {
		if root := l.frontier.Root(); !bytes.Equal(stored, root[:]) {
			l.Report(BadTree.At(n.Last, n.Last, "the commit's root, from which fingerprints come, is not that of the events"))
		}
	}
}

// compare checks a subtree against its stored hash, if it is large enough to have one.
func (l *leg) compare(n proof.Node) {
	if n.Level < blockLevel || l.lastFault > n.After() {
		return
	}
	if stored, _ := l.blocks[blockOf(n.Last)].hash(n.Level); stored != n.Hash {
		l.doubt(BadTree.At(n.After()+1, n.Last, "the stored hash is not that of the events"))
	}
}
