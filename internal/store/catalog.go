package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
)

// A catalog is what a log is made of at one version. It never changes.
type catalog struct {
	stamp
	segments   []*segment.Segment // in order of seq
	faults     []Fault
	unverified segment.Range // spans all the segments that are marked Unverified
	indexes    []*segment.Index
	badIndexes int
	purgeMap   *purged.Map // nil if it is missing or damaged
}

// A stamp is the part of a log's row that tells whether a catalog is current. The version alone would not do, since
// a restore from backup hands its numbers out again.
type stamp struct {
	version, layout, indexed int64
	purges                   int32
}

// layoutOf returns a blob's contribution to a log's layout, which is the XOR of these over all its segments.
func layoutOf(b *segment.Blob) int64 { return int64(binary.BigEndian.Uint64(b.ID[:])) }

// A Fault is a range of seq that is not covered by exactly one undamaged segment.
type Fault struct {
	Seqs segment.Range
	Kind FaultKind
}

// A FaultKind says what is there instead.
type FaultKind int

// The kinds.
const (
	Missing FaultKind = iota // no segment
	Damaged                  // one that is not as it was written
	Surplus                  // a second one, or one beyond the head
)

// with returns a copy of c in which the added segments replace those that they overlap.
func (c *catalog) with(added ...*segment.Segment) *catalog {
	next := *c
	next.segments = append(make([]*segment.Segment, 0, len(c.segments)+len(added)), c.segments...)
	for _, s := range added {
		from, to := query.Overlapping(next.segments, s.Seqs)
		for _, old := range next.segments[from:to] {
			next.layout ^= layoutOf(&old.Blob)
		}
		next.segments, next.layout = slices.Replace(next.segments, from, to, s), next.layout^layoutOf(&s.Blob)
		if s.Unverified {
			next.unverified = next.unverified.Join(s.Seqs)
		}
	}
	return &next
}

// errUnstable means that work outside a transaction has to start again in one.
var errUnstable = errors.New("the read needs a snapshot")

// queueState queues a query for the log's row and for the segments that are newer than the cached catalog. The
// function that it returns flushes the queue, and sets the view's head and catalog from the result.
func (v *view) queueState() func(context.Context) error {
	entry, _ := v.store.catalogs.Load(v.id)
	cached, _ := entry.(*catalog)
	since := int64(math.MaxInt64)
	if cached != nil {
		since = cached.version
	}
	var now stamp
	var added []*segment.Segment
	found := false
	v.Queue(`SELECT head, root, received_at, l.version, layout, indexed, purges, s.id, summary, erasures, erased_at
		FROM logs l LEFT JOIN segments s ON s.log = $1 AND s.log = l.id AND s.version > $2 WHERE l.id = $1`, since).Query(func(rows pgx.Rows) error {
		for ; rows.Next(); found = true {
			raw := rows.RawValues()
			v.head, v.root, v.receivedAt = bigint(raw[0]), append(v.root[:0], raw[1]...), bigint(raw[2])
			now = stamp{bigint(raw[3]), bigint(raw[4]), bigint(raw[5]), int32(binary.BigEndian.Uint32(raw[6]))}
			v.erasures = erasures{binary.BigEndian.Uint32(raw[9]), bigint(raw[10])}
			if raw[7] != nil {
				if s, err := segment.Parse(v.segmentKey(), uuid.UUID(raw[7]), raw[8]); err == nil { // if not, the layout will differ
					added = append(added, s)
				}
			}
		}
		if rows.Err() == nil && !found {
			return pgx.ErrNoRows
		}
		return rows.Err()
	})
	return func(ctx context.Context) error {
		if err := v.Flush(ctx); err != nil {
			return err
		}
		if v.catalog = cached; cached != nil && cached.stamp == now && len(added) == 0 && cached.covers(v.head) {
			return nil
		}
		return v.update(ctx, now, added)
	}
}

func bigint(raw []byte) int64 { return int64(binary.BigEndian.Uint64(raw)) }

// covers reports whether the catalog is sound, and ends at a head.
func (c *catalog) covers(head int64) bool {
	if n := len(c.segments); n > 0 {
		return c.faults == nil && c.segments[n-1].Seqs.Max == head
	}
	return c.faults == nil && head == 0
}

// update brings the view's catalog, which may be nil, up to a stamp.
func (v *view) update(ctx context.Context, now stamp, added []*segment.Segment) error {
	old := cmp.Or(v.catalog, &catalog{})
	next := old.with(added...)
	fresh := v.catalog == nil || next.layout != now.layout || !next.covers(v.head) || !next.joins(added)
	if next.stamp = now; !v.stable && (fresh || old.indexed != now.indexed || old.purges != now.purges) {
		return errUnstable
	}
	var failure error
	if fresh {
		next.queueSegments(v, old, &failure)
	}
	if fresh || old.indexed != now.indexed {
		next.queueIndexes(v, old)
	}
	if fresh || old.purges != now.purges {
		next.queuePurgeMap(v)
	}
	if err := v.Flush(ctx); err != nil || failure != nil {
		return cmp.Or(err, failure)
	}
	v.catalog = next
	v.store.remember(v.id, next, fresh)
	return nil
}

// joins reports whether each of some segments begins where its predecessor ends.
func (c *catalog) joins(added []*segment.Segment) bool {
	return !slices.ContainsFunc(added, func(s *segment.Segment) bool {
		i, _ := query.Overlapping(c.segments, s.Seqs)
		return i == 0 && s.Seqs.Min != 1 || i > 0 && c.segments[i-1].Seqs.Max+1 != s.Seqs.Min
	})
}

// remember caches a catalog, unless a later version is cached. A fresh catalog, which was read in full, always wins,
// because a restore from backup may have lowered the version.
func (s *Store) remember(log LogID, c *catalog, fresh bool) {
	for {
		entry, loaded := s.catalogs.LoadOrStore(log, c)
		cached, _ := entry.(*catalog)
		if !loaded || !fresh && cached.version > c.version || s.catalogs.CompareAndSwap(log, cached, c) {
			return
		}
	}
}

// queueSegments has the next flush read all the segments. Those that an old catalog has keep their cached pages.
func (c *catalog) queueSegments(v *view, old *catalog, failure *error) {
	known := map[uuid.UUID]*segment.Segment{}
	for _, s := range old.segments {
		known[s.ID] = s
	}
	var all []*segment.Segment
	var id [16]byte
	var seqs segment.Range
	var summary []byte
	c.segments, c.faults, c.unverified = nil, nil, segment.Empty
	v.Queue(`SELECT id, first_seq, last_seq, summary FROM segments WHERE log = $1 AND version <= $2`, c.version).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&id, &seqs.Min, &seqs.Max, &summary}, func() error {
			switch s, err := segment.Parse(v.segmentKey(), id, summary); {
			case errors.Is(err, segment.ErrDamaged):
				c.faults = append(c.faults, Fault{seqs, Damaged})
			case err != nil:
				*failure = fmt.Errorf("log %d: %w", v.id, err)
			default:
				all = append(all, cmp.Or(known[id], s))
			}
			return nil
		})
		c.arrange(all, v.head)
		return err
	})
}

// arrange sorts all into the catalog's segments, and records gaps, overlaps and anything beyond head as faults.
func (c *catalog) arrange(all []*segment.Segment, head int64) {
	slices.SortFunc(all, func(a, b *segment.Segment) int { return cmp.Compare(a.Seqs.Min, b.Seqs.Min) })
	next := int64(1)
	lack := func(end int64) {
		gap := segment.Range{Min: next, Max: end}
		if next <= end && !slices.ContainsFunc(c.faults, func(f Fault) bool { return f.Kind == Damaged && f.Seqs.Covers(gap) }) {
			c.faults = append(c.faults, Fault{gap, Missing})
		}
	}
	for _, s := range all {
		if s.Seqs.Min < next || s.Seqs.Min > head {
			c.faults = append(c.faults, Fault{s.Seqs, Surplus})
			continue
		}
		lack(s.Seqs.Min - 1)
		if c.segments, next = append(c.segments, s), s.Seqs.Max+1; s.Seqs.Max > head {
			c.faults = append(c.faults, Fault{segment.Range{Min: head + 1, Max: s.Seqs.Max}, Surplus})
		}
		if s.Unverified {
			c.unverified = c.unverified.Join(s.Seqs)
		}
	}
	lack(head)
}

func (c *catalog) queueIndexes(v *view, old *catalog) {
	known := map[uuid.UUID]*segment.Index{}
	for _, x := range old.indexes {
		known[x.ID] = x
	}
	var id [16]byte
	var summary []byte
	c.indexes, c.badIndexes = nil, 0
	pg.ForEach(v.Queue(`SELECT id, summary FROM indexes WHERE log = $1`), []any{&id, &summary}, func() {
		x, err := segment.ParseIndex(v.segmentKey(), id, summary)
		if err != nil { // reads do without it
			c.badIndexes++
			return
		}
		i, _ := slices.BinarySearchFunc(c.indexes, x, func(a, b *segment.Index) int { return cmp.Compare(a.Seqs.Min, b.Seqs.Min) })
		c.indexes = slices.Insert(c.indexes, i, cmp.Or(known[id], x))
	})
}

func (c *catalog) queuePurgeMap(v *view) {
	if c.purgeMap = nil; c.purges == 0 {
		c.purgeMap = new(purged.Map)
		return
	}
	var stored []byte
	pg.ForEach(v.Queue(`SELECT trace FROM purge_traces WHERE log = $1`), []any{&stored}, func() {
		if purgeMap, err := purged.Decode(stored); err == nil {
			c.purgeMap = &purgeMap
		}
	})
}
