package main

import (
	"fmt"
	"net/url"

	"github.com/auditapi/auditapi/client"
)

// More insights that only auditapi and plain SQL are asked for. Each is a first page of entities, with its total.
const (
	busiest = "busiest" // by their number of events
	drifted = "drifted" // those whose before value differs from their previous after value, the latest first
)

func rankedReads(p *profile) []read {
	return []read{
		{name: "subjects/sorted", query: given(p.entities.all(), func(d draw) query { return d.wideRange().about(busiest) })},
		{name: "subjects/drifted", query: given(p.entities.all(), func(d draw) query { return d.wideRange().about(drifted) })},
	}
}

func (a *auditapi) readRanked(q query, params url.Values) (call, error) {
	if q.Insight == drifted {
		params.Set("drifted", "true")
		return a.wire.prepare("/v1/entities?"+params.Encode(), a.header(""), nil, decodeAs(subjectPage.answer))
	}
	params.Set("sort", string(client.MostEvents))
	type page struct {
		Total int64                  `json:"total_in_scope"`
		Items []client.EntitySummary `json:"items"`
	}
	return a.wire.prepare("/v1/entities?"+params.Encode(), a.header(""), nil, decodeAs(func(p page) answer {
		got := answer{Total: p.Total}
		for _, e := range p.Items {
			got.Items = append(got.Items, item{ID: e.ID, Count: e.EventCount})
		}
		return got
	}))
}

// rankedStatement is [statement] for these insights. It does less than auditapi: it decrypts nothing, and gives no paths.
func rankedStatement(args *parameters, table string, q query) string {
	const entity = "coalesce(entity_type, ''), entity_id"
	from, before := args.add(q.From), "entity_id IS NOT NULL AND timestamp < "+args.add(q.To)
	if q.Insight == busiest {
		return fmt.Sprintf(`SELECT entity_id AS subject, count(*) AS n, count(*) OVER () AS total FROM %s WHERE %s AND timestamp >= %s
			GROUP BY %s ORDER BY 2 DESC LIMIT %d`, table, before, from, entity, q.Limit)
	}
	// The changes with one number of earlier after values follow the same one.
	return fmt.Sprintf(`
		WITH changes AS (
			SELECT entity_type, entity_id, timestamp, entity_before_value AS was, entity_after_value AS became, count(entity_after_value)
				OVER (PARTITION BY %[4]s ORDER BY timestamp, id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS earlier
			FROM %[1]s WHERE %[2]s AND coalesce(entity_before_value, entity_after_value) IS NOT NULL
		)
		SELECT c.entity_id AS subject, max(c.timestamp) AS at, count(*) OVER () AS total
		FROM changes c JOIN changes p ON p.entity_id = c.entity_id AND coalesce(p.entity_type, '') = coalesce(c.entity_type, '')
			AND p.earlier = c.earlier - 1 AND p.became::jsonb <> c.was::jsonb
		WHERE c.timestamp >= %[3]s GROUP BY coalesce(c.entity_type, ''), c.entity_id ORDER BY 2 DESC LIMIT %[5]d`,
		table, before, from, entity, q.Limit)
}
