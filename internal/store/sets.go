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

// A register lists distinct subjects as they first come.
type register struct {
	hashes []subjectHash
	places map[subjectHash]int32
	name   []byte
}

// add returns the place of e's subject, if it has one.
func (r *register) add(log LogID, c insight.Class, e *event.Event) (place int32, ok bool) {
	typ, id := c.Name(e)
	if id == nil {
		return 0, false
	}
	r.name = append(binary.BigEndian.AppendUint32(r.name[:0], uint32(log)), byte(c))
	r.name = append(append(append(r.name, typ...), partEnd), id...)
	sum := sha256.Sum256(r.name)
	hash := subjectHash{readInt64(sum[:]), readInt64(sum[8:])}
	if place, ok = r.places[hash]; !ok {
		if r.places == nil {
			r.places = map[subjectHash]int32{}
		}
		place = int32(len(r.hashes))
		r.hashes, r.places[hash] = append(r.hashes, hash), place
	}
	return place, true
}

const unnumbered = math.MaxUint64

// numbersOf returns the number of each subject of a register, or unnumbered.
func (v *view) numbersOf(ctx context.Context, r *register) ([]uint64, error) {
	if len(r.hashes) == 0 {
		return nil, nil
	}
	highs, numbers := make([]int64, len(r.hashes)), make([]uint64, len(r.hashes))
	for i, hash := range r.hashes {
		highs[i], numbers[i] = hash.high, unnumbered
	}
	slices.Sort(highs)
	v.batch.Queue(`SELECT high, low, number FROM subjects WHERE high = ANY($2) AND log = $1`, int32(v.log), highs).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				raw := rows.RawValues()
				if place, ok := r.places[subjectHash{readInt64(raw[0]), readInt64(raw[1])}]; ok {
					numbers[place] = uint64(readInt64(raw[2]))
				}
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
type subjectSheet [insight.NumClasses]struct {
	register
	sightings []sighting
}

type sighting struct {
	place, hour int32
	outcome     uint8
}

func (sheet *subjectSheet) add(log LogID, e *event.Event, kind term) {
	for c := range sheet {
		if place, ok := sheet[c].add(log, insight.Class(c), e); ok {
			sheet[c].sightings = append(sheet[c].sightings, sighting{place, int32(floor(e.Timestamp, hour)), uint8(outcomeOf(kind))})
		}
	}
}

type setKey struct{ series, unit int32 }

// setsAtOnce is how many sets are read, added to and written in one round trip.
const setsAtOnce = 256

// write numbers the sheet's new subjects and adds all of them to the sets. It leaves statements queued.
func (sheet *subjectSheet) write(ctx context.Context, v *view) error {
	added := map[setKey][]uint64{}
	for i := range sheet {
		c := insight.Class(i)
		numbers, err := v.number(ctx, c, &sheet[i].register)
		if err != nil {
			return err
		}
		previous := slices.Repeat([]sighting{{place: -1}}, len(numbers)) // most repeat their subject's last one
		for _, s := range sheet[i].sightings {
			if previous[s.place] != s {
				previous[s.place] = s
				for _, unit := range [...]event.Micros{hour, day} {
					key := setKey{seriesOf(c, unit, int(s.outcome)), int32(floor(nth(int64(s.hour), hour).from, unit))}
					added[key] = append(added[key], numbers[s.place])
				}
			}
		}
	}
	return v.changeSets(ctx, added, (*roaring64.Bitmap).Or)
}

// number returns the number of each subject, and queues the storing of those that are new.
func (v *view) number(ctx context.Context, c insight.Class, r *register) ([]uint64, error) {
	if len(r.hashes) == 0 {
		return nil, nil
	}
	var first uint64
	v.batch.Queue(`SELECT coalesce(sum(n), 0)::bigint FROM subject_counts WHERE log = $1 AND class = $2`, int32(v.log), int32(c)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&first) })
	numbers, err := v.numbersOf(ctx, r)
	var highs, lows []int64
	for i := range numbers {
		if numbers[i] == unnumbered {
			numbers[i], highs, lows = first+uint64(len(highs)), append(highs, r.hashes[i].high), append(lows, r.hashes[i].low)
		}
	}
	if len(highs) > 0 {
		v.batch.Queue(`WITH counted AS (
				INSERT INTO subject_counts (log, class, n) VALUES ($1, $2, $3::bigint + cardinality($4::bigint[]))
				ON CONFLICT (log, class) DO UPDATE SET n = excluded.n
			)
			INSERT INTO subjects (log, class, high, low, number)
			SELECT $1, $2, a, b, $3 + i - 1 FROM unnest($4, $5::bigint[]) WITH ORDINALITY w (a, b, i)`,
			int32(v.log), int32(c), first, highs, lows)
	}
	return numbers, err
}

// changeSets applies a change to sets, each with its own numbers. It leaves statements queued.
func (v *view) changeSets(ctx context.Context, numbers map[setKey][]uint64, change func(set, numbers *roaring64.Bitmap)) error {
	for keys := range slices.Chunk(slices.Collect(maps.Keys(numbers)), setsAtOnce) {
		sets, err := v.readSets(ctx, keys)
		if err != nil {
			return err
		}
		var series, units []int32
		var members [][]byte
		for i, key := range keys {
			if change(sets[i], roaring64.BitmapOf(numbers[key]...)); sets[i].IsEmpty() {
				v.batch.Queue(`DELETE FROM subject_sets WHERE log = $1 AND series = $2 AND unit = $3`, int32(v.log), key.series, key.unit)
				continue
			}
			sets[i].RunOptimize()
			stored, err := sets[i].MarshalBinary()
			if err != nil {
				return err
			}
			series, units, members = append(series, key.series), append(units, key.unit), append(members, stored)
		}
		v.batch.Queue(`INSERT INTO subject_sets AS s (log, series, unit, members)
			SELECT $1, * FROM unnest($2::integer[], $3::integer[], $4::bytea[])
			ON CONFLICT (log, series, unit) DO UPDATE SET members = excluded.members WHERE s.members <> excluded.members`,
			int32(v.log), series, units, members)
	}
	return nil
}

// readSets returns some sets, of which those without a row are empty.
func (v *view) readSets(ctx context.Context, keys []setKey) ([]*roaring64.Bitmap, error) {
	series, units, sets := make([]int32, len(keys)), make([]int32, len(keys)), make([]*roaring64.Bitmap, len(keys))
	for i, key := range keys {
		series[i], units[i], sets[i] = key.series, key.unit, roaring64.New()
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
	return sets, v.flush(ctx)
}
