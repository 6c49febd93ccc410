package store

import (
	"cmp"
	"context"
	"hash/maphash"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
)

// The tallies are stored by term and the events by time, so neither can be looked up from the other at any
// speed. But tallies are sums. Each count gets a weight, from a hash whose seed the database never sees; the
// stored counts are added up by day, the events are taken off again, and every day must come to zero.

// A balance is what is left of one table of tallies, by day.
type balance struct {
	table, unit string
	perDay      int64
	seed        maphash.Seed
	days        map[int64]uint64
	// The table is read in several transactions, between which the tallied mark moves.
	readings []reading
}

// A reading says that the rows up to a key held the events up to a mark.
type reading struct {
	upTo    tallyKey
	tallied int64
}

func compareTallyKeys(a, b tallyKey) int {
	return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(a.hour, b.hour))
}

// balances are those of hour_tallies and day_tallies. In the latter, a key's hour is a day.
type balances [2]*balance

func newBalances() balances {
	return balances{
		{table: "hour_tallies", unit: "hour", perDay: 24, seed: maphash.MakeSeed(), days: map[int64]uint64{}},
		{table: "day_tallies", unit: "day", perDay: 1, seed: maphash.MakeSeed(), days: map[int64]uint64{}},
	}
}

// wholeUnit stands for a second in the weight of a row's own count.
const wholeUnit = -1

func (b *balance) weight(key tallyKey, second int) uint64 {
	return maphash.Comparable(b.seed, [3]int32{key.term, key.hour, int32(second)}) | 1
}

func (b *balance) dayOf(key tallyKey) int64 {
	return int64(math.Floor(float64(key.hour) / float64(b.perDay)))
}

// credit adds at most limit more rows of a period, and reports whether those were the last.
func (b *balance) credit(ctx context.Context, v *view, p period, limit int) (done bool, err error) {
	last, seconds := tallyKey{math.MinInt32, math.MinInt32}, "NULL::bytea"
	if len(b.readings) > 0 {
		last = b.readings[len(b.readings)-1].upTo
	}
	if b.perDay > 1 {
		// Decoding stops at damage, which would hide the runs that later passes add. So one is added here.
		seconds = `seconds || '\x0002'::bytea`
	}
	q, count := v.newQuery(), 0
	sql := "SELECT term, " + b.unit + ", n::bigint, " + seconds + " FROM " + b.table + " WHERE log = $1 AND (term, " + b.unit + ") > (" +
		q.bind(last.term) + ", " + q.bind(last.hour) + ")" + q.units(b.unit, p, day/event.Micros(b.perDay))
	v.queue(q, sql+" ORDER BY term, "+b.unit+" LIMIT "+q.bind(limit)).Query(func(rows pgx.Rows) error {
		for ; rows.Next(); count++ {
			raw := rows.RawValues()
			last = tallyKey{readInt32(raw[0]), readInt32(raw[1])}
			b.days[b.dayOf(last)] += b.weigh(last, readInt64(raw[2]), raw[3])
		}
		return rows.Err()
	})
	err = v.flush(ctx)
	if done = count < limit; done {
		last = tallyKey{math.MaxInt32, math.MaxInt32}
	}
	if n := len(b.readings); n > 0 && b.readings[n-1].tallied == v.tallied {
		b.readings = b.readings[:n-1]
	}
	b.readings = append(b.readings, reading{last, v.tallied})
	return done, err
}

// weigh returns what a stored row adds to its day.
func (b *balance) weigh(key tallyKey, n int64, seconds []byte) (sum uint64) {
	add := func(second int, n int64) {
		if n < 1 || n > math.MaxUint32 { // such counts could be made to cancel out
			second, n = wholeUnit-1, 1
		}
		sum += b.weight(key, second) * uint64(n)
	}
	add(wholeUnit, n)
	if seconds != nil {
		sum -= b.weight(key, 0)
	}
	for second, n := range decodeSeconds(seconds) {
		add(second, n)
	}
	return sum
}

// debit takes off an event's count, if its row held that when it was read.
func (b *balance) debit(key tallyKey, seq int64, seconds ...int) {
	i, _ := slices.BinarySearchFunc(b.readings, key, func(r reading, key tallyKey) int { return compareTallyKeys(r.upTo, key) })
	if seq <= b.readings[i].tallied {
		var sum uint64
		for _, second := range seconds {
			sum += b.weight(key, second)
		}
		b.days[b.dayOf(key)] -= sum
	}
}

// debit takes off the sheet of one event.
func (bs balances) debit(sheet tallySheet, seq int64) {
	for key, seconds := range sheet {
		for _, second := range *seconds {
			if bs[0].debit(key, seq, wholeUnit, int(second)); key.term >= 0 {
				bs[1].debit(tallyKey{key.term, int32(bs[0].dayOf(key))}, seq, wholeUnit)
			}
		}
	}
}
