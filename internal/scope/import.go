package scope

import (
	"fmt"
	"time"
)

// An Import is the parameters of a POST /v1/events:import, most of which are the flags of the command.
type Import struct {
	Format, Mapping, Timezone, DateOrder, DefaultTime, Columns, Quotes, Encoding string

	Map []string
	IDs bool // the answer lists them
}

// ParseImport reads the query of a POST /v1/events:import. It leaves the meaning of the values to the importer.
func ParseImport(rawQuery string) (Import, error) {
	const mostRules, longestMapping = 100, 8 << 10
	q := newQuery(rawQuery)
	p := Import{
		Format: q.take("format"), Mapping: q.take("mapping"), Timezone: q.take("timezone"), DateOrder: q.take("date_order"),
		DefaultTime: q.take("default_time"), Columns: q.take("columns"), Quotes: q.take("quotes"), Encoding: q.take("encoding"),
		Map: q.params["map"], IDs: q.boolean("ids", true),
	}
	delete(q.params, "map")
	if len(p.Map) > mostRules || len(p.Mapping) > longestMapping {
		q.fail(fmt.Errorf("map may be given %d times, and mapping may have %d KiB", mostRules, longestMapping>>10))
	}
	// Kubernetes tells every webhook how long it will wait.
	if text := q.take("timeout"); text != "" {
		if _, err := time.ParseDuration(text); err != nil {
			q.fail(fmt.Errorf("timeout must be a duration such as 30s, not %.80q", text))
		}
	}
	return p, q.finish()
}
