package store

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pack"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// A roster is some subjects of one class, by their ids alone: entities of several types may share one.
type roster struct {
	insight.Class
	ids func(*query) string // a FROM item with the column wanted, whose values are distinct
}

func idColumn(c insight.Class) *column { return lookupColumns(&scope.Filter{Fields: c.ID().Set()})[0] }

func rosterOf(c insight.Class, subjects []insight.Subject) roster {
	ids, seen := make([][]byte, 0, len(subjects)), make(map[insight.Text]bool, len(subjects))
	for _, s := range subjects {
		if !seen[s.ID] {
			ids, seen[s.ID] = append(ids, pack.Append(nil, []byte(s.ID))), true
		}
	}
	return roster{c, func(q *query) string { return "unnest(" + q.bind(ids) + "::bytea[]) wanted" }}
}

// rosterOn returns the subjects that have an event on a route.
func rosterOn(c insight.Class, r route) roster {
	return roster{c, func(q *query) string {
		return "(SELECT DISTINCT wanted FROM (" + r(q, idColumn(c).name+" AS wanted") + ") s WHERE octet_length(wanted) > 0) s"
	}}
}

// The endings of the query for one id's events.
const (
	inAnyOrder  = " OFFSET 0" // keeps the join a nested loop
	inTimeOrder = " ORDER BY ts, seq"
)

// histories returns the route to the roster's events in a selection. They come one id after another.
func (r roster) histories(sel selection, ending string) route {
	return func(q *query, list string) string {
		c, conditions := idColumn(r.Class), q.during(sel)
		if sel.period != always {
			conditions += q.spans(sel.period)
		}
		return "SELECT e.* FROM " + r.ids(q) + ", LATERAL (SELECT " + list + fromLookupIndex(c, "lookup_key($1, wanted)") +
			" AND " + c.name + " = wanted" + conditions + ending + ") e"
	}
}

// A fold is a pointer to an F that takes events.
type fold[F any] interface {
	*F
	Add(*event.Event)
	Memory() int
}

const (
	foldBytes    = 256 // that a subject takes before it has grown
	maxFoldBytes = 64 << 20
)

var errFoldTooLarge = problem.New(problem.TooLarge,
	"the entities or flows have too many different activity types to sum up; ask for fewer with limit, or narrow the scope")

// foldEach calls done for each subject with the fold of its events on a route that gives one id after another.
// kept says whether done keeps the folds.
func foldEach[F any, P fold[F]](ctx context.Context, v *view, c insight.Class, histories route, fields event.Set, kept bool,
	done func(insight.Subject, *F),
) error {
	var current insight.Text
	memory := 0
	byType := map[insight.Text]*F{}
	finish := func() {
		for typ, f := range byType {
			done(insight.Subject{Type: typ, ID: current}, f)
		}
		if clear(byType); !kept {
			memory = 0
		}
	}
	err := v.pour(ctx, histories, fields|c.Fields(), func(e *event.Event) error {
		typ, id := c.Name(e)
		if insight.Text(id) != current {
			finish()
			current = insight.Text(id)
		}
		f := byType[insight.Text(typ)]
		if f == nil {
			f = new(F)
			byType[insight.Text(typ)], memory = f, memory+foldBytes+len(typ)
		}
		memory -= P(f).Memory()
		P(f).Add(e)
		if memory += P(f).Memory(); memory > maxFoldBytes {
			return errFoldTooLarge
		}
		return v.ticket.Need(admit.Fold, memory)
	})
	finish()
	return err
}

// probe returns, for each of the subjects that has an event in a selection, the first of them in an order.
// It reads one row for each, where their kinds have numbers.
func (v *view) probe(ctx context.Context, c insight.Class, subjects []insight.Subject, sel selection, order string) (map[insight.Subject]keyset.Key, error) {
	byType := map[insight.Text][]insight.Subject{}
	for _, s := range subjects {
		byType[s.Type] = append(byType[s.Type], s)
	}
	found := map[insight.Subject]keyset.Key{}
	for typ, wanted := range byType {
		sel := sel
		if c == insight.Entities {
			kinds := v.dict.kindsOfEntity(typ)
			sel = sel.and(func(q *query) string { return "(kind < 4 OR kind = ANY(" + q.bind(kinds) + "::integer[]))" })
		}
		// A row whose kind has no number may be of another type. Those ids are then read to their end.
		for _, limit := range [...]string{" LIMIT 1", ""} {
			var unsure []insight.Subject
			err := v.pour(ctx, rosterOf(c, wanted).histories(sel, " ORDER BY "+order+limit), c.Fields(), func(e *event.Event) error {
				switch s, _ := c.Of(e); {
				case s.Type == typ && found[s].Seq == 0:
					found[s] = insight.KeyOf(e)
				case limit != "":
					unsure = append(unsure, s)
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			if wanted = unsure; len(wanted) == 0 {
				break
			}
		}
	}
	return found, nil
}

var entityTypePart = slices.Index(kindFields[:], event.EntityType)

// kindsOfEntity returns the terms of the numbered kinds that have an entity type.
func (d *dictionary) kindsOfEntity(typ insight.Text) []term {
	kinds := []term{}
	for number := range int32(len(d.words)) {
		if parts := d.word(number, classKind); parts != nil && insight.Text(parts[entityTypePart]) == typ {
			kinds = append(kinds, wordTerm(number, event.OutcomeIndex(parts[outcomePart])))
		}
	}
	return kinds
}

var outcomePart = slices.Index(kindFields[:], event.Outcome)

func hasOutcome(outcome int) condition {
	return func(q *query) string { return "kind & 3 = " + q.bind(outcome) }
}
