package main

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/auditapi/auditapi/client"
)

// What a query may ask for in place of events.
const (
	entities    = "entities" // the first page, latest activity first, with the exact distinct total
	flows       = "flows"
	unrecovered = "unrecovered"  // how many entities have a failure in scope, and no later success of its type
	failedFlows = "failed flows" // how many flows in scope end in a failure
	hours       = "hours"        // the number of events in each hour
	groups      = "groups"       // the values of GroupBy that have the most events
	flowStats   = "stats/flows"  // the events of each step, in the whole flows that a range touches
)

// insights returns the reads that cover nine tenths of the events' span: 27 days of the reference workload.
func insights(p *profile) (all []read) {
	for _, s := range []struct {
		name, insight string
		values        ranking
	}{{"entities", entities, p.entities}, {"flows", flows, p.flows}, {"hourly", hours, p.types}} {
		whole := func(d draw) query { return d.wideRange().about(s.insight) }
		all = append(all,
			read{name: s.name + "/all", query: given(s.values.all(), whole)},
			read{name: s.name + "/failed", query: given(s.values.all(), func(d draw) query { return d.failed(whole(d)) })})
	}
	return all
}

func (d draw) failed(q query) query {
	q.StatusesOf = d.statusesOf
	return q.where("outcome", "failure")
}

func (a *auditapi) readInsight(q query, params url.Values) (call, error) {
	path, parse := q.Insight, decodeAs(subjectPage.answer)
	switch q.Insight {
	case flows:
		params.Set("fields", "correlation_id")
	case unrecovered:
		path = entities
		params.Set("unrecovered", "true")
	case failedFlows:
		path = flows
		params.Set("flow_status", "failed")
	case hours:
		path, parse = "stats/events", decodeAs(eventStatsAnswer)
		params.Del("limit")
		params.Set("interval", "hour")
	case groups:
		path, parse = "stats/events", decodeAs(eventStatsAnswer)
		params.Set("group_by", q.GroupBy)
		params.Set("top", params.Get("limit"))
		params.Del("limit")
	case flowStats:
		parse = decodeAs(flowStatsAnswer)
		params.Del("limit")
	}
	return a.wire.prepare("/v1/"+path+"?"+params.Encode(), a.header(""), nil, parse)
}

// A subjectPage is a page of entities or of flows.
type subjectPage struct {
	Total int64 `json:"total_in_scope"`
	Items []struct {
		ID            string `json:"id"`
		CorrelationID string `json:"correlation_id"`
		SortKey       struct {
			Timestamp time.Time `json:"timestamp"`
		} `json:"sort_key"`
	} `json:"items"`
}

func (page subjectPage) answer() answer {
	got := answer{Total: page.Total}
	for _, it := range page.Items {
		got.Items = append(got.Items, item{ID: cmp.Or(it.ID, it.CorrelationID), Timestamp: it.SortKey.Timestamp})
	}
	return got
}

func eventStatsAnswer(stats client.EventStats) answer {
	got := answer{Total: stats.Total}
	for _, b := range stats.Buckets {
		if !b.Rest {
			got.Items = append(got.Items, item{ID: b.Group, Timestamp: b.Start, Count: b.Count})
		}
	}
	return got
}

func flowStatsAnswer(stats client.FlowStats) answer {
	steps := map[string]int64{}
	for _, flowType := range stats.FlowTypes {
		for _, step := range flowType.Steps {
			steps[step.ActivityType] += step.Count
		}
	}
	got := answer{Total: stats.Total}
	for _, step := range slices.Sorted(maps.Keys(steps)) {
		got.Items = append(got.Items, item{ID: step, Count: steps[step]})
	}
	return got
}
