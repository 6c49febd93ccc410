package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
)

// Distinct counts do not add up, but sets do. So the tally job numbers each log's entities and flows as
// they first come, and keeps the set of those numbers for each hour and day and each outcome.

// A subjectHash stands for a subject of one log: it is 128 bits of a SHA-256.
type subjectHash struct{ high, low int64 }

type subjectHasher struct{ buf []byte }

func (h *subjectHasher) of(log LogID, c insight.Class, e *event.Event) (subjectHash, bool) {
	typ, id := c.Name(e)
	if id == nil {
		return subjectHash{}, false
	}
	h.buf = append(binary.BigEndian.AppendUint32(h.buf[:0], uint32(log)), byte(c))
	h.buf = append(append(append(h.buf, typ...), partEnd), id...)
	sum := sha256.Sum256(h.buf)
	return subjectHash{readInt64(sum[:]), readInt64(sum[8:])}, true
}

func splitHashes(hashes []subjectHash) (highs, lows []int64) {
	highs, lows = make([]int64, len(hashes)), make([]int64, len(hashes))
	for i, h := range hashes {
		highs[i], lows[i] = h.high, h.low
	}
	return highs, lows
}

const unnumbered = math.MaxUint64

// numbersOf returns the number of each subject, or unnumbered.
func (v *view) numbersOf(ctx context.Context, hashes []subjectHash) ([]uint64, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	highs, lows := splitHashes(hashes)
	numbers := slices.Repeat([]uint64{unnumbered}, len(hashes))
	v.batch.Queue(`SELECT i, number FROM unnest($2::bigint[], $3::bigint[]) WITH ORDINALITY w (a, b, i),
		LATERAL (SELECT number FROM subjects WHERE high = a AND low = b AND log = $1 LIMIT 1) s`,
		int32(v.log), highs, lows).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			raw := rows.RawValues()
			numbers[readInt64(raw[0])-1] = uint64(readInt64(raw[1]))
		}
		return rows.Err()
	})
	return numbers, v.flush(ctx)
}

// seriesOf numbers the sets of a class and an outcome, by hour or by day.
func seriesOf(c insight.Class, unit event.Micros, outcome int) int32 {
	return wordTerm(int32(c)<<1|int32(unit/day), outcome)
}

func unite(set *roaring64.Bitmap, stored []byte) error {
	other := roaring64.New()
	if err := other.UnmarshalBinary(stored); err != nil {
		return fmt.Errorf("a set of subjects is damaged: %w", err)
	}
	set.Or(other)
	return nil
}

// A subjectSheet gathers what a pass of the tally job adds to the sets.
type subjectSheet struct {
	hasher  subjectHasher
	classes [insight.NumClasses]struct {
		hashes    []subjectHash // as they first came
		places    map[subjectHash]int32
		sightings []sighting
	}
}

type sighting struct {
	place, hour int32
	outcome     uint8
}

func (sheet *subjectSheet) add(log LogID, e *event.Event, kind term) {
	for c := range sheet.classes {
		hash, ok := sheet.hasher.of(log, insight.Class(c), e)
		if !ok {
			continue
		}
		class := &sheet.classes[c]
		place, known := class.places[hash]
		if !known {
			if class.places == nil {
				class.places = map[subjectHash]int32{}
			}
			place = int32(len(class.hashes))
			class.hashes, class.places[hash] = append(class.hashes, hash), place
		}
		class.sightings = append(class.sightings, sighting{place, int32(floor(e.Timestamp, hour)), uint8(outcomeOf(kind))})
	}
}

type setKey struct{ series, unit int32 }

// setsAtOnce is how many sets are read, added to and written in one round trip.
const setsAtOnce = 256

// write numbers the sheet's new subjects and adds all of them to the sets. It leaves statements queued.
func (sheet *subjectSheet) write(ctx context.Context, v *view) error {
	added := map[setKey][]uint64{}
	for i := range sheet.classes {
		c, class := insight.Class(i), &sheet.classes[i]
		numbers, err := v.number(ctx, c, class.hashes)
		if err != nil {
			return err
		}
		for _, s := range class.sightings {
			for _, unit := range [...]event.Micros{hour, day} {
				key := setKey{seriesOf(c, unit, int(s.outcome)), int32(floor(nth(int64(s.hour), hour).from, unit))}
				added[key] = append(added[key], numbers[s.place])
			}
		}
	}
	for keys := range slices.Chunk(slices.Collect(maps.Keys(added)), setsAtOnce) {
		if err := v.extendSets(ctx, keys, added); err != nil {
			return err
		}
	}
	return nil
}

// number returns the number of each subject, and queues the storing of those that are new.
func (v *view) number(ctx context.Context, c insight.Class, hashes []subjectHash) ([]uint64, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	var first uint64
	v.batch.Queue(`SELECT coalesce(sum(n), 0)::bigint FROM subject_counts WHERE log = $1 AND class = $2`, int32(v.log), int32(c)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&first) })
	numbers, err := v.numbersOf(ctx, hashes)
	var fresh []subjectHash
	for i := range numbers {
		if numbers[i] == unnumbered {
			numbers[i], fresh = first+uint64(len(fresh)), append(fresh, hashes[i])
		}
	}
	if highs, lows := splitHashes(fresh); len(fresh) > 0 {
		v.batch.Queue(`WITH counted AS (
				INSERT INTO subject_counts (log, class, n) VALUES ($1, $2, $3::bigint + cardinality($4::bigint[]))
				ON CONFLICT (log, class) DO UPDATE SET n = excluded.n
			)
			INSERT INTO subjects (log, high, low, number)
			SELECT $1, a, b, $3 + i - 1 FROM unnest($4, $5::bigint[]) WITH ORDINALITY w (a, b, i)`,
			int32(v.log), int32(c), first, highs, lows)
	}
	return numbers, err
}

// extendSets reads some sets, and queues their writing with the numbers that are added to them.
func (v *view) extendSets(ctx context.Context, keys []setKey, added map[setKey][]uint64) error {
	series, units, sets := make([]int32, len(keys)), make([]int32, len(keys)), make([]*roaring64.Bitmap, len(keys))
	for i, key := range keys {
		series[i], units[i], sets[i] = key.series, key.unit, roaring64.BitmapOf(added[key]...)
	}
	v.batch.Queue(`SELECT i, members FROM unnest($2::integer[], $3::integer[]) WITH ORDINALITY w (a, b, i),
		LATERAL (SELECT members FROM subject_sets WHERE log = $1 AND series = a AND unit = b LIMIT 1) s`,
		int32(v.log), series, units).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			raw := rows.RawValues()
			if err := unite(sets[readInt64(raw[0])-1], raw[1]); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	err := v.flush(ctx)
	members := make([][]byte, len(keys))
	for i := 0; err == nil && i < len(sets); i++ {
		sets[i].RunOptimize()
		members[i], err = sets[i].MarshalBinary()
	}
	v.batch.Queue(`INSERT INTO subject_sets AS s (log, series, unit, members)
		SELECT $1, * FROM unnest($2::integer[], $3::integer[], $4::bytea[])
		ON CONFLICT (log, series, unit) DO UPDATE SET members = excluded.members WHERE s.members <> excluded.members`,
		int32(v.log), series, units, members)
	return err
}
