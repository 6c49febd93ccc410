package scope

import (
	"time"

	"github.com/auditapi/auditapi/internal/insight"
)

// ParseEntities reads the query of a list of entities.
func ParseEntities(rawQuery string, now time.Time) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.list(now)
	r.Class, r.Figures, r.Unrecovered = insight.Entities, q.figures(entityKeys, entityFigures, nil), q.boolean("unrecovered", false)
	if r.Unrecovered {
		r.Beyond = LaterEvents
	}
	return r, q.finishWithFilters(r)
}
