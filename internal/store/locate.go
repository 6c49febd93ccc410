package store

import (
	"context"
	"math/bits"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
)

// A locator spares a read the parts of the index by time that cannot hold its events. It covers a stretch
// at the near end of a period, aiming at one with about want events. It returns, in the read's order,
// periods that hold every event of that stretch, and the rest of the period, which is always smaller.
type locator func(ctx context.Context, p period, want int64) (found []period, rest period, err error)

const (
	maxTallyRows  = 4096 // that one step reads
	maxLookupRows = 2048
	bridgedGap    = 2 * second // reading through a gap this short is cheaper than a new descent
)

// A horizon finds how far several ordered series, each cut at the same length, are all known.
type horizon struct {
	direction
	limit   int
	lengths map[int64]int
	at      int64 // the nearest unit in which a series was cut
	short   bool  // some series was cut
}

func (h *horizon) see(series, unit int64) {
	if h.lengths[series]++; h.lengths[series] == h.limit {
		if h.short {
			unit = h.nearer(h.at, unit)
		}
		h.at, h.short = unit, true
	}
}

// locateByTallies locates the seconds in which the tallies have one of terms.
func (v *view) locateByTallies(terms []term, dir direction) locator {
	type secondSet [(secondsPerHour + 63) / 64]uint64
	hoursPerTerm := int64(2)
	return func(ctx context.Context, p period, want int64) (found []period, rest period, err error) {
		h := horizon{direction: dir, limit: int(hoursPerTerm), lengths: map[int64]int{}}
		sets, sizes := map[int64]*secondSet{}, map[int64]int64{}
		q := v.newQuery()
		v.queue(q, "SELECT series, hour, seconds FROM unnest("+q.bind(terms)+"::integer[]) WITH ORDINALITY t (wanted, series),"+
			" LATERAL (SELECT hour, seconds FROM hour_tallies WHERE log = $1 AND term = wanted"+q.units("hour", p, hour)+
			" ORDER BY hour"+dir.sql()+" LIMIT "+q.bind(hoursPerTerm)+") h").Query(func(rows pgx.Rows) error {
			for rows.Next() {
				raw := rows.RawValues()
				at := int64(readInt32(raw[1]))
				h.see(readInt64(raw[0]), at)
				set, size := sets[at], int64(0)
				if set == nil {
					set = new(secondSet)
					sets[at] = set
				}
				for s, n := range decodeSeconds(raw[2]) {
					set[s/64] |= 1 << (s % 64)
					size += n
				}
				sizes[at] += size
			}
			return rows.Err()
		})
		if err := v.flush(ctx); err != nil {
			return nil, rest, err
		}
		if h.short {
			p, rest = dir.cut(p, nth(h.at, hour))
		}
		var hours []int64
		got := int64(1)
		for at := range sets {
			if !nth(at, hour).clip(p).empty() {
				hours, got = append(hours, at), got+sizes[at]
			}
		}
		slices.Sort(hours)
		for _, at := range hours {
			for i, word := range sets[at] {
				for ; word != 0; word &= word - 1 {
					found = join(found, nth(at*secondsPerHour+int64(i*64+bits.TrailingZeros64(word)), second).clip(p), bridgedGap)
				}
			}
		}
		hoursPerTerm = max(min(hoursPerTerm*want*5/4/got+1, int64(maxTallyRows/max(len(terms), 1))), hoursPerTerm)
		return dir.order(found), rest, nil
	}
}

// locateByLookup locates the timestamps that a lookup's indexes lead to. Those indexes order events by
// span only, so a span with very many of them is located as a whole.
func (v *view) locateByLookup(l *lookup, dir direction) locator {
	return func(ctx context.Context, p period, _ int64) (found []period, rest period, err error) {
		h := horizon{direction: dir, limit: max(maxLookupRows/len(l.values), 64), lengths: map[int64]int{}}
		var times []event.Micros
		q := v.newQuery()
		values := q.bind(l.values)
		nearest := q.spans(p) + q.matching(everything.within(p)) + " ORDER BY lookup_span(ts)" + dir.sql() + " LIMIT " + q.bind(h.limit)
		var selects []string
		for i, c := range l.columns {
			selects = append(selects, "SELECT series * 2 + "+q.bind(i)+", ts FROM unnest("+values+"::bytea[]) WITH ORDINALITY t (wanted, series),"+
				" LATERAL (SELECT ts"+fromLookupIndex(c, "lookup_key($1, wanted)")+nearest+") e")
		}
		v.queue(q, strings.Join(selects, " UNION ALL ")).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				raw := rows.RawValues()
				t := event.Micros(readInt64(raw[1]))
				h.see(readInt64(raw[0]), floor(t, span))
				times = append(times, t)
			}
			return rows.Err()
		})
		if err := v.flush(ctx); err != nil {
			return nil, rest, err
		}
		var crowded period
		if h.short {
			crowded = nth(h.at, span).clip(p)
			p, rest = dir.cut(p, crowded)
		}
		slices.Sort(times)
		for _, t := range times {
			if p.has(t) && !crowded.has(t) {
				found = join(found, period{t, t + 1}, 0)
			}
		}
		switch {
		case !h.short:
		case len(found) == 0:
			found = append(found, crowded)
		case dir == backward: // the next step starts with the span that was cut
			rest.to = crowded.to
		default:
			rest.from = crowded.from
		}
		return dir.order(found), rest, nil
	}
}

// join adds p to periods, which are in order and start no later, and closes a gap up to the given length.
func join(periods []period, p period, gap event.Micros) []period {
	switch last := len(periods) - 1; {
	case p.empty():
	case last >= 0 && p.from-periods[last].to <= gap:
		periods[last].to = p.to
	default:
		periods = append(periods, p)
	}
	return periods
}
