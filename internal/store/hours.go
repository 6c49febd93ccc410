package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
)

// Events arrive roughly in order of time. So a range of seq takes in most hours whole or not at all, and
// the hours table, which has the first and last seq of each, can turn one kind of range into the other.

// nearby is a number of events that it is cheaper to read through than to plan around.
const nearby = 8192

// A stretch is neighbouring hours that stand alike to a range of seq.
type stretch struct {
	period
	mixed       bool // it also has events outside the range
	first, last int64
	events      int64
}

// stretches returns, in order, the parts of a selection's period that have tallied events in its range of seq.
func (v *view) stretches(ctx context.Context, sel selection) (found []stretch, err error) {
	q := v.newQuery()
	v.queue(q, "SELECT hour, first_seq, last_seq, n FROM hours WHERE log = $1"+q.units("hour", sel.period, hour)+" ORDER BY hour").
		Query(func(rows pgx.Rows) error {
			for open := false; rows.Next(); {
				raw := rows.RawValues()
				s := stretch{
					period: nth(int64(readInt32(raw[0])), hour).clip(sel.period),
					first:  readInt64(raw[1]), last: readInt64(raw[2]), events: readInt64(raw[3]),
				}
				s.mixed = s.first <= sel.afterSeq || s.last > sel.asOf
				switch i := len(found) - 1; {
				case s.last <= sel.afterSeq || s.first > sel.asOf:
					open = false
				case open && found[i].mixed == s.mixed:
					found[i] = found[i].join(s)
				default:
					found, open = append(found, s), true
				}
			}
			return rows.Err()
		})
	err = v.flush(ctx)
	return found, err
}

func (s stretch) join(later stretch) stretch {
	return stretch{period{s.from, later.to}, s.mixed, min(s.first, later.first), max(s.last, later.last), s.events + later.events}
}

// tighten shrinks the period and the range of seq of a selection of tallied events, and loses none of them.
func (v *view) tighten(ctx context.Context, sel selection) (selection, error) {
	stretches, err := v.stretches(ctx, sel)
	if err != nil || len(stretches) == 0 {
		sel.afterSeq, sel.to = sel.asOf, sel.from
		return sel, err
	}
	all := stretches[0]
	for _, s := range stretches[1:] {
		all = all.join(s)
	}
	return sel.within(all.period).between(all.first-1, all.last), nil
}

// countByHours adds a plan's tallied events: from the tallies for the hours that its range of seq takes in
// whole, and from the rows for the others. It does nothing if that would read more than budget rows.
func (v *view) countByHours(ctx context.Context, total *int64, p *plan, budget int64) (done bool, err error) {
	wanted := p.between(0, v.tallied)
	stretches, err := v.stretches(ctx, wanted)
	if err != nil {
		return false, err
	}
	var mixed []period
	for _, s := range stretches {
		if s.mixed {
			mixed, budget = append(mixed, s.period), budget-s.events
		} else {
			budget -= nearby / 4 // for its round trip
		}
	}
	if budget < 0 {
		return false, nil
	}
	if len(mixed) > 0 {
		v.addInPeriods(total, wanted.within(hull(mixed)), mixed)
	}
	for _, s := range stretches {
		if !s.mixed {
			whole := *p
			whole.period, whole.afterSeq, whole.asOf = s.period, 0, v.tallied
			if err := v.countTallied(ctx, total, &whole); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// An hourSheet gathers what a pass of the tally job adds to the hours table.
type hourSheet map[int64]*stretch

// add takes events in order of seq.
func (sheet hourSheet) add(e *event.Event) {
	at := floor(e.Timestamp, hour)
	s := sheet[at]
	if s == nil {
		s = &stretch{first: e.Seq}
		sheet[at] = s
	}
	s.last, s.events = e.Seq, s.events+1
}

func (sheet hourSheet) queue(v *view) {
	var hours, firsts, lasts, counts []int64
	for at, s := range sheet {
		hours, firsts, lasts, counts = append(hours, at), append(firsts, s.first), append(lasts, s.last), append(counts, s.events)
	}
	v.batch.Queue(`INSERT INTO hours AS h (log, hour, first_seq, last_seq, n)
		SELECT $1, * FROM unnest($2::integer[], $3::bigint[], $4::bigint[], $5::bigint[])
		ON CONFLICT (log, hour) DO UPDATE SET last_seq = excluded.last_seq, n = h.n + excluded.n`,
		int32(v.log), hours, firsts, lasts, counts)
}
