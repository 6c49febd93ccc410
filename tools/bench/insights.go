package main

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
)

// What a query may ask for in place of events. Only auditapi and ClickHouse are asked.
const (
	entities = "entities" // the first page, latest activity first, with the exact distinct total
	flows    = "flows"
	hours    = "hours" // the number of events in each hour
)

// insights returns the reads that cover nine tenths of the events' span: 27 days of the reference workload.
func insights(p *profile) (all []read) {
	for _, s := range []struct {
		name, insight string
		values        ranking
	}{{"entities", entities, p.entities}, {"flows", flows, p.flows}, {"hourly", hours, p.types}} {
		whole := func(d draw) query { return d.wideRange().about(s.insight) }
		failed := func(d draw) query {
			q := whole(d).where("outcome", "failure")
			q.Filters[0].Statuses = d.statusesOf["failure"]
			return q
		}
		all = append(all,
			read{name: s.name + "/all", query: given(s.values.all(), whole)},
			read{name: s.name + "/failed", query: given(s.values.all(), failed)})
	}
	return all
}

// hourItem spells an hour's count as an item, so that answers compare as pages do.
func hourItem(start time.Time, events int64) item {
	return item{ID: fmt.Sprint(events, " events"), Timestamp: start}
}

func (a *auditapi) readInsight(insight string, params url.Values) (call, error) {
	path := insight
	switch insight {
	case flows:
		params.Set("fields", "correlation_id")
	case hours:
		path = "stats/events"
		params.Del("limit")
		params.Set("interval", "hour")
	}
	return a.wire.prepare("/v1/"+path+"?"+params.Encode(), a.header(""), nil, func(_ http.Header, body []byte) (answer, error) {
		var page struct {
			Total int64 `json:"total_in_scope"`
			Items []struct {
				ID            string `json:"id"`
				CorrelationID string `json:"correlation_id"`
				SortKey       item   `json:"sort_key"`
			} `json:"items"`
			Buckets []struct {
				Start time.Time `json:"start"`
				Count int64     `json:"count"`
			} `json:"buckets"`
		}
		err := json.Unmarshal(body, &page)
		got := answer{Total: page.Total}
		for _, it := range page.Items {
			got.Items = append(got.Items, item{ID: cmp.Or(it.ID, it.CorrelationID), Timestamp: it.SortKey.Timestamp})
		}
		for _, b := range page.Buckets {
			got.Items = append(got.Items, hourItem(b.Start, b.Count))
		}
		return got, err
	})
}

func (c clickhouse) readInsight(q query) (call, error) {
	insight := q.Insight
	q.Insight = ""
	where, err := predicate(c, q)
	if err != nil {
		return nil, err
	}
	scope := " FROM " + c.qualified() + " WHERE " + where
	// The hours are not split by outcome, as auditapi's are, which would cost ClickHouse another column.
	sql := "SELECT toStartOfHour(timestamp) AS at, count() AS n" + scope + " GROUP BY at ORDER BY at"
	if insight != hours {
		id, key := "parent_flow_correlation_id", "parent_flow_correlation_id"
		if insight == entities {
			id, key = "entity_id", "entity_type, entity_id"
		}
		// One grouping gives both page and total, and costs no more than uniqExact does for the total alone.
		sql = fmt.Sprintf("SELECT %s AS subject, max(timestamp) AS at, count() OVER () AS n%s GROUP BY %s HAVING subject != '' ORDER BY at DESC LIMIT %d",
			id, scope, key, q.Limit)
	}
	return c.prepare([]byte(sql+clickhouseSettings+" FORMAT JSONEachRow"), func(_ http.Header, body []byte) (answer, error) {
		got := answer{OwnTieOrder: insight != hours}
		for line := range bytes.Lines(body) {
			var row struct {
				Subject string    `json:"subject"`
				At      time.Time `json:"at"`
				N       int64     `json:"n"`
			}
			if err := json.Unmarshal(line, &row); err != nil {
				return got, err
			}
			if insight == hours {
				got.Items, got.Total = append(got.Items, hourItem(row.At, row.N)), got.Total+row.N
			} else {
				got.Items, got.Total = append(got.Items, item{ID: row.Subject, Timestamp: row.At}), row.N
			}
		}
		return got, nil
	})
}
