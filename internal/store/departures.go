package store

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/pack"
)

// departures are the subjects of one class that a purge has taken events from. A subject leaves a set when no
// tallied event keeps it there, and loses its number when it is in no set.
type departures struct {
	class insight.Class
	register
	subjects []insight.Subject // by place
	placeOf  map[insight.Subject]int32
	occupied map[spot]bool // has the spots of the purged events, and says if another event is known to be there
}

// A spot is a subject's place in the set of an hour or a day, or with no unit, in the log.
type spot struct {
	place   int32
	unit    event.Micros
	at      int64
	outcome int
}

func spotsOf(place int32, t event.Micros, outcome int) [3]spot {
	return [...]spot{{place, 0, 0, -1}, {place, day, floor(t, day), outcome}, {place, hour, floor(t, hour), outcome}}
}

func (s spot) period() period {
	if s.unit == 0 {
		return always
	}
	return nth(s.at, s.unit)
}

func (d *departures) add(log LogID, e *event.Event, kind term) {
	place, ok := d.register.add(log, d.class, e)
	if !ok {
		return
	}
	if int(place) == len(d.subjects) {
		subject, _ := d.class.Of(e)
		d.subjects, d.placeOf[subject] = append(d.subjects, subject), place
	}
	for _, s := range spotsOf(place, e.Timestamp, outcomeOf(kind)) {
		d.occupied[s] = false
	}
}

func (d *departures) has(s insight.Subject) bool {
	_, ok := d.placeOf[s]
	return ok
}

// survivors returns the subjects that [departures.write] found to have tallied events left.
func (d *departures) survivors() (found []insight.Subject) {
	for s, occupied := range d.occupied {
		if occupied && s.unit == 0 {
			found = append(found, d.subjects[s.place])
		}
	}
	return found
}

// write takes the subjects out of the spots that they have left. It leaves statements queued.
func (d *departures) write(ctx context.Context, v *view) error {
	// Most flows have left the log, and so every day and hour, with no further question.
	for level, unit := range [...]event.Micros{0, day, hour} {
		var open []spot
		for s, occupied := range d.occupied {
			if s.unit == unit && !occupied && (level == 0 || d.occupied[spotsOf(s.place, s.period().from, s.outcome)[level-1]]) {
				open = append(open, s)
			}
		}
		if err := d.visit(ctx, v, open, " LIMIT 1"); err != nil {
			return err
		}
	}
	numbers, err := v.numbersOf(ctx, &d.register)
	if err != nil {
		return err
	}
	var highs, lows []int64
	left := map[setKey][]uint64{}
	for s, occupied := range d.occupied {
		switch {
		case occupied:
		case s.unit == 0:
			highs, lows = append(highs, d.hashes[s.place].high), append(lows, d.hashes[s.place].low)
		default:
			key := setKey{seriesOf(d.class, s.unit, s.outcome), int32(s.at)}
			left[key] = append(left[key], numbers[s.place])
		}
	}
	v.batch.Queue(`DELETE FROM subjects WHERE high = ANY($2) AND log = $1 AND `+isAmong("low", "$3"), int32(v.log), highs, lows)
	return v.changeSets(ctx, left, (*roaring64.Bitmap).AndNot)
}

// visit finds out which of some spots are occupied, with a query for each that has the given ending.
func (d *departures) visit(ctx context.Context, v *view, spots []spot, ending string) error {
	if len(spots) == 0 {
		return nil
	}
	unsure := false
	err := v.pour(ctx, d.routeTo(v, spots, ending), d.class.Fields(), func(e *event.Event) error {
		subject, _ := d.class.Of(e)
		kind := v.rows[0].kind
		unsure = unsure || d.class == insight.Entities && kind>>outcomeBits == noWord
		if place, ok := d.placeOf[subject]; ok {
			for _, s := range spotsOf(place, e.Timestamp, outcomeOf(kind)) {
				if _, left := d.occupied[s]; left {
					d.occupied[s] = true
				}
			}
		}
		return nil
	})
	if err != nil || !unsure || ending == inAnyOrder {
		return err
	}
	// A row whose kind has no number may have been of another type. Those spots are read to their end.
	var open []spot
	for _, s := range spots {
		if !d.occupied[s] {
			open = append(open, s)
		}
	}
	return d.visit(ctx, v, open, inAnyOrder)
}

// routeTo returns the route to the tallied events that may be in each of some spots.
func (d *departures) routeTo(v *view, spots []spot, ending string) route {
	n := len(spots)
	ids, types, outcomes, los, his := make([][]byte, n), make([]int32, n), make([]int, n), make([]int64, n), make([]int64, n)
	numbers, byKind := v.dict.entityTypes()
	all := spots[0].period()
	for i, s := range spots {
		subject, p := d.subjects[s.place], s.period()
		ids[i], types[i], outcomes[i] = pack.Append(nil, []byte(subject.ID)), numbers[string(subject.Type)], s.outcome
		los[i], his[i], all = int64(p.from), int64(p.to), period{min(all.from, p.from), max(all.to, p.to)}
	}
	return func(q *query, list string) string {
		c, conditions := idColumn(d.class), q.matching(everything.between(0, v.tallied).within(all))
		if d.class == insight.Entities {
			conditions += " AND (kind < 4 OR (" + q.bind(byKind) + "::integer[])[(kind >> 2) + 1] = type)"
		}
		return "SELECT e.* FROM unnest(" + q.bind(ids) + "::bytea[], " + q.bind(types) + "::integer[], " + q.bind(outcomes) + "::integer[], " +
			q.bind(los) + "::bigint[], " + q.bind(his) + "::bigint[]) w (wanted, type, outcome, lo, hi), LATERAL (SELECT " + list +
			fromLookupIndex(c, "lookup_key($1, wanted)") + " AND " + c.name + " = wanted AND outcome IN (-1, kind & 3)" +
			" AND lookup_span(ts) BETWEEN lookup_span(lo) AND lookup_span(hi - 1) AND ts >= lo AND ts < hi" + conditions + ending + ") e"
	}
}
