package scope

import (
	"time"

	"github.com/auditapi/auditapi/internal/insight"
)

// ParseEntities reads the query of a list of entities.
func ParseEntities(rawQuery string, now time.Time) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.subjects(insight.Entities, entityKeys, entityFigures, nil, now)
	if r.Unrecovered = q.boolean("unrecovered", false); r.Unrecovered {
		r.Beyond = LaterEvents
	}
	if r.Drifted = q.boolean("drifted", false); r.Drifted {
		r.Beyond, r.Reads = r.Beyond|EarlierEvents, insight.ChangeFields
	}
	return r, q.finishWithFilters(r)
}
