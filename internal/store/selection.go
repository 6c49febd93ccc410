package store

import (
	"math"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pack"
	"github.com/auditapi/auditapi/internal/scope"
)

// AtHead is the as_of of a read that takes whatever the log holds.
const AtHead = math.MaxInt64

// A selection is a set of events in the terms of the tables.
type selection struct {
	period
	afterSeq, asOf int64
	conditions     []condition
	lookup         *lookup // if a filter has indexes of its own
}

var everything = selection{period: always, asOf: AtHead}

// A condition writes SQL about a row of events.
type condition func(*query) string

// A lookup is a filter on entities, flows or actors.
type lookup struct {
	columns []*column
	values  [][]byte // packed
}

func (l *lookup) condition(q *query) string {
	sql, values := "(false", q.bind(l.values)
	for _, c := range l.columns {
		sql += " OR " + c.name + " = ANY(" + values + "::bytea[])"
	}
	return sql + ")"
}

func (sel selection) within(p period) selection {
	sel.period = sel.clip(p)
	return sel
}

func (sel selection) between(afterSeq, asOf int64) selection {
	sel.afterSeq, sel.asOf = max(sel.afterSeq, afterSeq), min(sel.asOf, asOf)
	return sel
}

func (sel selection) and(c condition) selection {
	sel.conditions = append(slices.Clip(sel.conditions), c)
	return sel
}

// A plan is a selection, and the tallies that bear on it.
type plan struct {
	selection
	// Each source tallies a superset of the selection. There is always one.
	sources []source
	// untallied is set if a filter has no source.
	untallied bool
	// unfiltered is set if the selection is every event of its period.
	unfiltered bool
}

// A source is the tallies of one filter, and of the filter on outcomes.
type source struct {
	exact []term
	// The events under these terms that also meet onlyVague are the rest of the filter's.
	vague     []term
	onlyVague condition

	// These are set by [view.weigh]: the events under exact in the whole seconds of the plan's period, and
	// at least as many as are under vague in all of it.
	exactSize, vagueSize int64
}

func (s *source) terms() []term { return slices.Concat(s.exact, s.vague) }

func lookupColumns(f *scope.Filter) (found []*column) {
	for i := range columns {
		if columns[i].role <= roleSession && f.Fields.Has(columns[i].field) {
			found = append(found, &columns[i])
		}
	}
	return found
}

// onlyLookups reports whether each filter is a lookup. Their selection is the same under any dictionary.
func onlyLookups(filters scope.Filters) bool {
	return !slices.ContainsFunc(filters, func(f scope.Filter) bool { return lookupColumns(&f) == nil })
}

// newPlan adds filters to a selection.
func newPlan(sel selection, filters scope.Filters, d *dictionary) *plan {
	p := &plan{selection: sel, unfiltered: len(filters) == 0}
	outcomes := []int{0, 1, 2, 3}
	var ofKind []*scope.Filter
	for i := range filters {
		if f := &filters[i]; f.Fields.Has(event.Outcome) {
			outcomes = slices.DeleteFunc(outcomes, func(o int) bool { return !f.Accepts([]byte(event.Outcomes[o])) })
			p.selection = p.and(func(q *query) string { return "kind & 3 = ANY(" + q.bind(outcomes) + "::integer[])" })
		}
	}
	for i := range filters {
		switch f := &filters[i]; {
		case f.Key != nil:
			p.addLabel(f, outcomes, d)
		case f.Fields&kindSet == 0:
			p.addLookup(f, outcomes, d)
		case !f.Fields.Has(event.Outcome):
			ofKind = append(ofKind, f)
		}
	}
	if len(ofKind) > 0 {
		p.addKinds(ofKind, outcomes, d)
	}
	if len(p.sources) == 0 {
		p.sources = []source{{exact: appendTerms(nil, everyKind, outcomes)}}
	}
	return p
}

func appendTerms(terms []term, number int32, outcomes []int) []term {
	for _, outcome := range outcomes {
		terms = append(terms, wordTerm(number, outcome))
	}
	return terms
}

func hasLabel(patterns [][]byte) condition {
	return func(q *query) string { return "labels LIKE ANY(" + q.bind(patterns) + "::bytea[])" }
}

func (p *plan) addLabel(f *scope.Filter, outcomes []int, d *dictionary) {
	var s source
	var patterns, vaguePatterns [][]byte
	for _, text := range f.Values {
		value := []byte(text)
		pattern := d.labelPattern(f.Key, value)
		patterns = append(patterns, pattern)
		if number := d.find(classLabel, f.Key, value); number != noWord {
			s.exact = appendTerms(s.exact, number, outcomes)
		} else {
			s.vague, vaguePatterns = append(s.vague, hashedTerm(f.Key, value)), append(vaguePatterns, pattern)
		}
	}
	if len(s.vague) > 0 {
		s.vague = append(s.vague, anyLabel)
	}
	s.onlyVague = hasLabel(vaguePatterns)
	p.selection, p.sources = p.and(hasLabel(patterns)), append(p.sources, s)
}

func (p *plan) addLookup(f *scope.Filter, outcomes []int, d *dictionary) {
	l := &lookup{columns: lookupColumns(f)}
	var s source
	tallied := f.Fields.Has(event.ActorID)
	for _, value := range f.Values {
		l.values = append(l.values, pack.Append(nil, []byte(value)))
		if !tallied {
			continue
		}
		text := spell(nil, classLabel, fieldKey(event.ActorID), []byte(value))
		if number, ok := d.numbers[string(text)]; ok {
			s.exact = appendTerms(s.exact, number, outcomes)
		} else {
			tallied = d.admits(text) // then no event has had it
		}
	}
	// Filters come sorted, so an entity displaces a flow and either one an actor, which tends to have more events.
	if p.lookup != nil {
		p.selection = p.and(p.lookup.condition)
	}
	p.lookup = l
	if tallied {
		p.sources = append(p.sources, s)
	} else {
		p.untallied = true
	}
}

// addKinds finds the kinds that meet every filter. Events whose kind has no number carry its fields as labels.
func (p *plan) addKinds(filters []*scope.Filter, outcomes []int, d *dictionary) {
	s := source{vague: appendTerms(nil, noWord, outcomes)}
	s.onlyVague = func(*query) string { return "kind < 4" }
	var kind event.Event
	for number := range int32(len(d.words)) {
		parts := d.word(number, classKind)
		for i, part := range parts {
			kind.Values[kindFields[i]] = part
		}
		if parts == nil || slices.ContainsFunc(filters, func(f *scope.Filter) bool { return !f.Matches(&kind) }) {
			continue
		}
		if outcome := event.OutcomeIndex(kind.Values[event.Outcome]); slices.Contains(outcomes, outcome) {
			s.exact = append(s.exact, wordTerm(number, outcome))
		}
	}
	var spelled []condition
	for _, f := range filters {
		var patterns [][]byte
		for field := range f.Fields.Fields() {
			for _, value := range f.Values {
				patterns = append(patterns, d.labelPattern(fieldKey(field), []byte(value)))
			}
		}
		spelled = append(spelled, hasLabel(patterns))
	}
	p.sources = append(p.sources, s)
	// PostgreSQL would search an array of them from its start, for each row.
	wanted := make([]byte, len(d.words)<<outcomeBits/8+1)
	for _, t := range s.exact {
		wanted[t/8] |= 1 << (t % 8)
	}
	p.selection = p.and(func(q *query) string {
		sql := "(get_bit(" + q.bind(wanted) + "::bytea, kind) = 1 OR kind < 4"
		for _, c := range spelled {
			sql += " AND " + c(q)
		}
		return sql + ")"
	})
}
