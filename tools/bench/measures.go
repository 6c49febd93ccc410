package main

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// The insights that have a measure.
const (
	pairSums      = "pair sums"      // the pairs of Places[0] and Places[1] that have the most events, each with the sum of Places[2]
	dailyDistinct = "daily distinct" // the events of each day, and the distinct values of Places[0] among them
)

func measureReads(p *profile) []read {
	numbers, types := p.member(event.Context, isWhole), p.types.all()
	daily := func(q query) query {
		q.Total, q.Insight, q.Places = false, dailyDistinct, []place{entityPlace}
		return q
	}
	pairs := given(p.commonValues, func(d draw) query {
		q := d.count()
		q.Limit, q.Total, q.Insight, q.Places = topSize, false, pairSums, []place{{event.Metadata, p.commonKey}, typePlace, numbers.place}
		return q
	})
	return []read{
		{name: "measure/sum-by-metadata-and-type", query: given(numbers.values, pairs)},
		{name: "measure/distinct-by-day/all", query: given(types, func(d draw) query { return daily(d.count()) })},
		{name: "measure/distinct-by-day/type", query: given(types, func(d draw) query { return daily(d.count("activity_type")) })},
	}
}

func (a *auditapi) readMeasure(q query, params url.Values) (call, error) {
	params.Del("limit")
	measure := "distinct(" + q.Places[0].String() + ")"
	if q.Insight == pairSums {
		measure, params["group_by"] = "sum("+q.Places[2].String()+")", []string{q.Places[0].String(), q.Places[1].String()}
		params.Set("top", strconv.Itoa(q.Limit))
	} else {
		params.Set("interval", "day")
	}
	params.Set("measure", measure)
	type stats struct {
		Buckets []struct {
			Start    time.Time        `json:"start"`
			Groups   []string         `json:"groups"`
			Rest     bool             `json:"rest"`
			Count    int64            `json:"count"`
			Measures map[string]int64 `json:"measures"`
		} `json:"buckets"`
	}
	return a.wire.prepare("/v1/stats/events?"+params.Encode(), a.header(""), nil, decodeAs(func(s stats) (got answer) {
		for _, b := range s.Buckets {
			if !b.Rest {
				got.add(row{Subject: strings.Join(b.Groups, " "), At: b.Start, N: b.Count, Measure: b.Measures[measure]})
			}
		}
		return got
	}))
}

// measureStatement is [summary] for these insights, given the clauses from FROM on. Unlike auditapi, it adds up no rest.
func measureStatement(d dialect, q query, insight, scope string) string {
	first := textAt(d, q.Places[0])
	if insight == dailyDistinct {
		return fmt.Sprintf("SELECT date_trunc('day', timestamp, 'UTC') AS at, count(*) AS n, "+
			"count(DISTINCT %s) FILTER (WHERE %[1]s != '') AS measure%s GROUP BY at ORDER BY at", first, scope)
	}
	return fmt.Sprintf("SELECT concat(a, ' ', b) AS subject, n, measure FROM ("+
		"SELECT %s AS a, %s AS b, count(*) AS n, coalesce(sum(%s), 0)::bigint AS measure%s GROUP BY a, b) AS pairs ORDER BY n DESC LIMIT %d",
		first, textAt(d, q.Places[1]), d.number(q.Places[2]), scope, q.Limit)
}

// measurePipes is the same for VictoriaLogs.
func measurePipes(q query, insight string) string {
	first := q.Places[0].logsField()
	if insight == dailyDistinct {
		return " | stats by (_time:1d) count() n, count_uniq(" + first + ") measure | sort by (_time) | rename _time as at"
	}
	return fmt.Sprintf(` | stats by (%s, %s) count() n, sum(%s) measure | sort by (n desc) limit %d | rename %[1]s as a, %[2]s as b | format "<a> <b>" as subject`,
		first, q.Places[1].logsField(), q.Places[2].logsField(), q.Limit)
}
