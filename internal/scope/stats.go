package scope

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
)

// A Breakdown says which buckets events are counted in, and what else is measured of each.
type Breakdown struct {
	insight.Calendar
	GroupBy  []filter.Path
	Top      int // 0 for every group
	Rank     insight.Rank
	Measures []insight.Measure
}

// ParseEventStats reads the query of counts by time and group.
func ParseEventStats(rawQuery string, now time.Time) (*Request, Breakdown, error) {
	q := newQuery(rawQuery)
	r := q.summary(now)
	b := Breakdown{GroupBy: q.groupBy(r, insight.MaxGroupBy)}
	b.Zone, b.Interval = r.Zone, oneOf(q, "interval", insight.Intervals...)
	if b.GroupBy == nil && q.params.Has("rank") {
		q.fail(errors.New("rank needs group_by"))
	}
	b.Rank = oneOf(q, "rank", insight.ByCount, insight.ByFailures, insight.ByFailureRate)
	top, given := q.integer("top", insight.MaxTop)
	if b.Top = int(top); given && (top == 0 || b.GroupBy == nil) {
		q.fail(errors.New("top must be at least 1, and needs group_by"))
	}
	for _, text := range q.several("measure", insight.MaxMeasures) {
		m, err := insight.ParseMeasure(text)
		if b.Measures, r.Reads = append(b.Measures, m), r.Reads|m.Path.Fields(); err != nil {
			q.fail(fmt.Errorf("measure=%.80q: %w", text, err))
		}
	}
	return r, b, q.finishWithFilters(r)
}

// groupBy takes up to so many paths, and notes that r reads them.
func (q *query) groupBy(r *Request, most int) (paths []filter.Path) {
	for _, text := range q.several("group_by", most) {
		path, err := filter.ParsePath(text)
		if paths, r.Reads = append(paths, path), r.Reads|path.Fields(); err != nil {
			q.fail(fmt.Errorf("group_by: %w", err))
		}
	}
	return paths
}

// several returns, in order, the values of a parameter that may be given so many times.
func (q *query) several(name string, most int) []string {
	const longest = 2 << 10
	values := q.params[name]
	delete(q.params, name)
	if len(values) > most {
		q.fail(fmt.Errorf("%s is given %d times, and may be given %d", name, len(values), most))
		return nil
	}
	for i, value := range values {
		switch {
		case value == "":
			q.fail(emptyError(name))
		case len(value) > longest:
			q.fail(fmt.Errorf("%s is longer than %d bytes", name, longest))
		case slices.Contains(values[:i], value):
			q.fail(fmt.Errorf("%s=%.80q is given twice; give it once", name, value))
		}
	}
	return values
}

func oneOf[T ~string](q *query, name string, choices ...T) T {
	texts := make([]string, len(choices))
	for i, choice := range choices {
		texts[i] = string(choice)
	}
	return T(q.oneOf(name, texts...))
}
