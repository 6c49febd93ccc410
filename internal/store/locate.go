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
// periods that hold every event of that stretch, and the rest of the period, which is for its next call.
type locator func(ctx context.Context, p period, want int64) (found []period, rest period, err error)

const (
	maxTallyRows  = 4096 // that one step reads
	maxLookupRows = 2048
	bridgedGap    = 2 * second // reading through a gap this short is cheaper than a new descent
)

// A tallyLocator locates the seconds in which the tallies have one of some terms. It merges their series
// of hours, and reads each row of them once.
type tallyLocator struct {
	*view
	direction
	terms        []term  // those whose series may go on
	next         []int64 // the hour at which each does
	hoursPerTerm int64
	read         map[int64]*secondSet // hours that have been read from some series, and not yet returned
}

type secondSet struct {
	bits   [(secondsPerHour + 63) / 64]uint64
	events int64
}

func (v *view) locateByTallies(terms []term, dir direction) locator {
	terms = slices.Compact(slices.Sorted(slices.Values(terms))) // two values may share a hash
	return (&tallyLocator{view: v, direction: dir, terms: terms, hoursPerTerm: 2, read: map[int64]*secondSet{}}).locate
}

func (l *tallyLocator) locate(ctx context.Context, p period, want int64) (found []period, rest period, err error) {
	if err := l.readOn(ctx, p); err != nil {
		return nil, rest, err
	}
	if len(l.next) > 0 { // only the hours before the nearest unread one are known
		unread := l.next[0]
		for _, at := range l.next {
			unread = l.nearer(unread, at)
		}
		p, rest = l.cut(p, nth(unread-l.step(), hour))
	}
	var hours []int64
	for at := range l.read {
		if !nth(at, hour).clip(p).empty() {
			hours = append(hours, at)
		}
	}
	slices.Sort(hours)
	got := int64(1)
	for _, at := range hours {
		for i, word := range l.read[at].bits {
			for ; word != 0; word &= word - 1 {
				found = join(found, nth(at*secondsPerHour+int64(i*64+bits.TrailingZeros64(word)), second).clip(p), bridgedGap)
			}
		}
		got += l.read[at].events
		delete(l.read, at)
	}
	l.hoursPerTerm = max(min(l.hoursPerTerm*want*5/4/got+1, int64(maxTallyRows/max(len(l.terms), 1))), l.hoursPerTerm)
	return l.order(found), rest, nil
}

// readOn reads the next hours of each series, up to the far end of p.
func (l *tallyLocator) readOn(ctx context.Context, p period) error {
	near, far, between := floor(p.from, hour), floor(p.to-1, hour), "next AND $4"
	if l.direction == backward {
		near, far, between = far, near, "$4 AND next"
	}
	terms, next := l.terms, l.next
	if next == nil {
		next = slices.Repeat([]int64{near}, len(terms))
	}
	l.terms, l.next = nil, nil
	l.batch.Queue(`SELECT wanted, hour, seconds FROM unnest($2::integer[], $3::integer[]) t (wanted, next),
		LATERAL (SELECT hour, seconds FROM hour_tallies WHERE log = $1 AND term = wanted AND hour BETWEEN `+between+`
			ORDER BY hour`+l.sql()+` LIMIT $5) h`, int32(l.log), terms, next, far, l.hoursPerTerm).Query(func(rows pgx.Rows) error {
		lengths := map[term]int64{}
		for rows.Next() {
			raw := rows.RawValues()
			t, at := readInt32(raw[0]), int64(readInt32(raw[1]))
			if lengths[t]++; lengths[t] == l.hoursPerTerm {
				l.terms, l.next = append(l.terms, t), append(l.next, at+l.step())
			}
			set := l.read[at]
			if set == nil {
				set = new(secondSet)
				l.read[at] = set
			}
			for s, n := range decodeSeconds(raw[2]) {
				set.bits[s/64] |= 1 << (s % 64)
				set.events += n
			}
		}
		return rows.Err()
	})
	return l.flush(ctx)
}

// locateByLookup locates the timestamps that a lookup's indexes lead to. Those indexes order events by
// span only, so a span with very many of them is located as a whole.
func (v *view) locateByLookup(l *lookup, dir direction) locator {
	return func(ctx context.Context, p period, _ int64) (found []period, rest period, err error) {
		limit, lengths := max(maxLookupRows/len(l.values), 64), map[int64]int{}
		var times []event.Micros
		var horizon int64 // the nearest span in which a value's events were cut short
		var short bool
		q := v.newQuery()
		values := q.bind(l.values)
		nearest := q.spans(p) + q.matching(everything.within(p)) + " ORDER BY lookup_span(ts)" + dir.sql() + " LIMIT " + q.bind(limit)
		var selects []string
		for i, c := range l.columns {
			selects = append(selects, "SELECT series * 2 + "+q.bind(i)+", ts FROM unnest("+values+"::bytea[]) WITH ORDINALITY t (wanted, series),"+
				" LATERAL (SELECT ts"+fromLookupIndex(c, "lookup_key($1, wanted)")+nearest+") e")
		}
		v.queue(q, strings.Join(selects, " UNION ALL ")).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				raw := rows.RawValues()
				series, t := readInt64(raw[0]), event.Micros(readInt64(raw[1]))
				if lengths[series]++; lengths[series] == limit && (!short || dir.nearer(horizon, floor(t, span)) != horizon) {
					horizon, short = floor(t, span), true
				}
				times = append(times, t)
			}
			return rows.Err()
		})
		if err := v.flush(ctx); err != nil {
			return nil, rest, err
		}
		var crowded period
		if short {
			crowded = nth(horizon, span).clip(p)
			p, rest = dir.cut(p, crowded)
		}
		slices.Sort(times)
		for _, t := range times {
			if p.has(t) && !crowded.has(t) {
				found = join(found, period{t, t + 1}, 0)
			}
		}
		switch {
		case !short:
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
