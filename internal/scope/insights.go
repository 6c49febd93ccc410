package scope

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
)

// Subjects is what a list of entities or flows asks besides its scope.
type Subjects struct {
	Class       insight.Class
	Figures     []string // the properties of an item that it asks for, of those that do not always come
	SortFigure  string   // which comes before Sort, and has its direction
	Unrecovered bool
	Drifted     bool
	FlowFilter  insight.FlowFilter
}

// Narrows reports whether subjects are kept or left out by events that need not be in scope.
func (s *Subjects) Narrows() bool { return s.Unrecovered || s.Drifted || s.FlowFilter.Narrows() }

// Ranked reports whether the order of the list is not that of a walk over events.
func (s *Subjects) Ranked() bool { return s.SortFigure != "" || s.Drifted }

// The properties of entities and flows: first those that always come, and then the figures.
var (
	entityKeys    = []string{"type", "id", "sort_key"}
	entityFigures = []string{"first_timestamp", "last_timestamp", "event_count", "failure_count", "last_event_id"}
	flowKeys      = []string{"correlation_id", "sort_key"}
	// FlowFigures is every figure of a flow.
	FlowFigures = []string{
		"type", "start", "last_timestamp", "duration_us", "event_count", "last_step", "failed_steps", "outcome", "status", "failed_children",
	}
)

// ParseMoment reads the parameters that fix the moment at which entities are looked at: to, as_of,
// fingerprint and retained_only.
func ParseMoment(log string, params url.Values, now time.Time) (*Request, error) {
	q := &query{params: params}
	r := q.summary(now)
	r.Log = log
	return r, q.finish()
}

// summary takes what a read of a whole scope in one answer has, but for its filters.
func (q *query) summary(now time.Time) *Request {
	r := q.newRequest()
	r.RetainedOnly = q.boolean("retained_only", false)
	q.timeRange(r, now)
	q.snapshot(r)
	return r
}

// texts returns the values of a parameter that may be repeated, as a filter has them.
func (q *query) texts(name string) []insight.Text {
	values, err := filter.EscapeValues(name, q.params[name])
	delete(q.params, name)
	q.fail(err)
	texts := make([]insight.Text, len(values))
	for i, value := range values {
		texts[i] = insight.Text(value)
	}
	return texts
}

// figures returns the figures that the parameter fields names, in the order in which they are known.
func (q *query) figures(keys, known, byDefault []string) []string {
	text := q.take("fields")
	if text == "" {
		return byDefault
	}
	var asked []string
	for name := range strings.SplitSeq(text, ",") {
		switch {
		case name == "all":
			asked = append(asked, known...)
		case name == "standard":
			asked = append(asked, byDefault...)
		case slices.Contains(keys, name) || slices.Contains(known, name):
			asked = append(asked, name)
		default:
			q.fail(fmt.Errorf("fields: %.80q is not a field; use all, standard or any of %s", name, strings.Join(slices.Concat(keys, known), ", ")))
		}
	}
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !slices.Contains(asked, name) })
}
