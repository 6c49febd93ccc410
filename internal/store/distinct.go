package store

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
)

// countSubjects returns the exact size of the list.
func (r *subjectRead) countSubjects(ctx context.Context) (total int64, err error) {
	p := r.walked
	if p.empty() {
		return 0, nil
	}
	if !r.Narrows() && p.afterSeq == 0 && onlyOutcomes(r.Filters) {
		if total, ok, err := r.countBySets(ctx, r.Class, p); ok || err != nil {
			return total, err
		}
	}
	count := func(insight.Subject) { total++ }
	if r.FlowFilter.Narrows() {
		flows, err := r.routeToFlows(ctx, p, inAnyOrder)
		if err == nil {
			err = r.siftFlows(ctx, flows, count)
		}
		return total, err
	}
	rows, err := r.routeTo(ctx, p)
	if err != nil {
		return 0, err
	}
	subjects := rosterOn(r.Class, rows)
	if r.Unrecovered {
		err = r.sift(ctx, subjects, count)
		return total, err
	}
	if total, ok, err := r.countDistinct(ctx, r.Class, rows); ok || err != nil {
		return total, err
	}
	histories := subjects.histories(p.selection, inAnyOrder)
	err = foldEach(ctx, r.view, r.Class, histories, event.Outcome.Set(), false, func(insight.Subject, *insight.Activity) { total++ })
	return total, err
}

func onlyOutcomes(filters scope.Filters) bool {
	return filters.Fields()&^event.Outcome.Set() == 0
}

// countDistinct counts in SQL. It cannot if an entity's type lies in a kind that has no number.
func (v *view) countDistinct(ctx context.Context, c insight.Class, rows route) (total int64, ok bool, err error) {
	q, typ := v.newQuery(), "1"
	if c == insight.Entities {
		_, byKind := v.dict.entityTypes()
		typ = "(" + q.bind(byKind) + "::integer[])[(kind >> 2) + 1]"
	}
	v.queue(q, "SELECT count(*), coalesce(min(type), 1) > 0 FROM (SELECT DISTINCT wanted, "+typ+" AS type FROM ("+
		rows(q, "kind, "+idColumn(c).name+" AS wanted")+") e WHERE octet_length(wanted) > 0) s").
		QueryRow(func(row pgx.Row) error { return row.Scan(&total, &ok) })
	err = v.flush(ctx)
	return total, ok, err
}

// entityTypes numbers the entity types of the dictionary's kinds from 1, and gives each word that of its own.
func (d *dictionary) entityTypes() (numbers map[string]int32, byKind []int32) {
	numbers, byKind = map[string]int32{}, make([]int32, len(d.words))
	for kind := range byKind {
		if parts := d.word(int32(kind), classKind); parts != nil {
			name := string(parts[entityTypePart])
			if numbers[name] == 0 {
				numbers[name] = int32(len(numbers) + 1)
			}
			byKind[kind] = numbers[name]
		}
	}
	return numbers, byKind
}

// maxCorrection bounds the rows by which countBySets corrects the sets.
const maxCorrection = 2 * tallyPass

// countBySets counts a plan that filters on nothing but outcomes. The sets give the subjects of its whole
// hours at the tallied mark. Rows add those of the ragged edges and above the mark, and take away those
// that have events only above as_of. It gives up if those are too many rows.
func (v *view) countBySets(ctx context.Context, c insight.Class, p *plan) (total int64, ok bool, err error) {
	before, hours, after := p.split(hour)
	if distance := max(p.asOf-v.tallied, v.tallied-p.asOf); hours.empty() || distance > min(maxCorrection, p.asOf) {
		return 0, false, nil
	}
	members := roaring64.New()
	v.queueUnion(members, c, p.sources[0].exact, hours)

	var added register
	rows := 0
	err = v.pour(ctx, v.routeBesideTallies(p.selection, v.tallied, before, after).limit(maxCorrection), c.Fields(), func(e *event.Event) error {
		added.add(v.log, c, e)
		rows++
		return nil
	})
	if err != nil || rows == maxCorrection {
		return 0, false, err
	}
	numbers, err := v.numbersOf(ctx, &added)
	if err != nil {
		return 0, false, err
	}
	for _, number := range numbers {
		if number == unnumbered {
			total++
		} else {
			members.Add(number)
		}
	}
	total += int64(members.GetCardinality())
	if p.asOf >= v.tallied {
		return total, true, nil
	}
	newcomers, ok, err := v.countNewcomers(ctx, c, p.selection)
	return total - newcomers, ok, err
}

// countNewcomers counts the subjects that have an event in a selection at the tallied mark, and none at its
// own as_of. It gives up if there are too many to hold.
func (v *view) countNewcomers(ctx context.Context, c insight.Class, sel selection) (n int64, ok bool, err error) {
	subjects := map[insight.Subject]bool{}
	err = v.pour(ctx, routeBySeq(v.excess(sel)), c.Fields(), func(e *event.Event) error {
		if s, ok := c.Of(e); ok && len(subjects) < maxRemembered {
			subjects[s] = true
		}
		return nil
	})
	if err != nil || len(subjects) == maxRemembered {
		return 0, false, err
	}
	found, err := v.probe(ctx, c, slices.Collect(maps.Keys(subjects)), sel, "lookup_span(ts)")
	return int64(len(subjects) - len(found)), true, err
}

// queueUnion queues the adding of the subjects that have one of the outcomes of terms in some whole hours.
func (v *view) queueUnion(members *roaring64.Bitmap, c insight.Class, terms []term, hours period) {
	var series, firsts, ends []int32
	firstHours, days, lastHours := hours.split(day)
	for _, t := range terms {
		for i, p := range [...]period{firstHours, days, lastHours} {
			unit := [...]event.Micros{hour, day, hour}[i]
			series = append(series, seriesOf(c, unit, outcomeOf(t)))
			firsts, ends = append(firsts, int32(floor(p.from, unit))), append(ends, int32(floor(p.to, unit)))
		}
	}
	v.batch.Queue(`SELECT members FROM unnest($2::integer[], $3::integer[], $4::integer[]) w (wanted, lo, hi),
		LATERAL (SELECT members FROM subject_sets WHERE log = $1 AND series = wanted AND unit >= lo AND unit < hi OFFSET 0) s`,
		int32(v.log), series, firsts, ends).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := unite(members, rows.RawValues()[0]); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}
