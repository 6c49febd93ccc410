package scope

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
)

// subjects takes what a list of entities or flows has, but for its filters. The figure of its sort is among its Figures.
func (q *query) subjects(class insight.Class, keys, figures, byDefault []string, now time.Time) *Request {
	figure := q.sortFigure(class.SortFigures())
	r := q.list(now)
	r.Class, r.SortFigure, r.Figures = class, figure, q.figures(keys, figures, byDefault)
	if figure != "" && !slices.Contains(r.Figures, figure) {
		r.Figures = append(slices.Clip(r.Figures), figure)
	}
	return r
}

// sortFigure returns the figure that sort names, if it names one, and leaves the order of ties in its place.
func (q *query) sortFigure(known []string) string {
	given := q.params["sort"]
	if len(given) != 1 || given[0] == "" || slices.Contains(keyset.Sorts, given[0]) {
		return ""
	}
	figure, ties := keyset.ByFigure(given[0])
	if !slices.Contains(known, figure) {
		q.fail(fmt.Errorf("sort=%.80q must be one of %q, or a figure, with a - before it for the greatest first: %s",
			given[0], keyset.Sorts, strings.Join(known, ", ")))
	}
	q.params.Set("sort", string(ties))
	return figure
}
