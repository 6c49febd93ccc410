package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// week is seven days of the reference workload, as a share of its span.
	week    = 7.0 / 30
	topSize = 10
	// coldStarts is the most times that a server is started for one question.
	coldStarts = 3
)

// questions returns the ordinary reads that a store has not been prepared for. Unless one says otherwise it covers
// nine tenths of the events' span. Its values are a sampled event's, so they are as skewed as the data.
func questions(p *profile) []read {
	common, broad := "metadata."+p.commonKey, "metadata."+p.broadKey
	types, failures := p.types.all(), p.statusesOf["failure"]
	all := []read{
		{name: "count/metadata-and-type", query: given(p.commonValues, func(d draw) query { return d.count(common, "activity_type") })},
		{name: "count/two-metadata-keys", query: given(p.broadValues, func(d draw) query { return d.count(broad, common) })},
		{name: "count/actor-and-type", query: given(p.actors.all(), func(d draw) query {
			return d.count("activity_type").where("actor_id", d.pick(d.actors.hot()))
		})},
		{name: "entities/type", query: given(types, func(d draw) query { return d.count("activity_type").about(entities) })},
		{name: "entities/failed-at-type", query: given(failures, func(d draw) query { return d.failed(d.count("activity_type")).about(entities) })},
		{name: "entities/metadata", query: given(p.commonValues, func(d draw) query { return d.count(common).about(entities) })},
		{name: "entities/unrecovered", query: given(failures, func(d draw) query { return d.whole(d.count("activity_type"), unrecovered) })},
		{name: "flows/failed", query: given(failures, func(d draw) query { return d.whole(d.ranged(week), failedFlows) })},
		{name: "top/actors", query: given(types, func(d draw) query { return d.count().top("actor_id") })},
		{name: "top/entities", query: given(types, func(d draw) query { return d.ranged(week).top("entity_id") })},
		{name: "top/metadata-of-type", query: given(p.commonValues, func(d draw) query { return d.count("activity_type").top(common) })},
		{name: "flow-stats", query: given(p.flows.all(), func(d draw) query { return d.whole(d.count(), flowStats) })},
		{name: "mix/events-of-metadata-and-group", query: given(p.commonValues, func(d draw) query {
			q := d.count(common, "activity_group")
			q.Limit = pageSize
			return q
		})},
		{name: "mix/flows-of-actor-and-group", query: given(p.flows.all(), func(d draw) query { return d.count("actor_id", "activity_group").about(flows) })},
		{name: "mix/types-of-actor-type", query: given(types, func(d draw) query { return d.count("actor_type").top("activity_type") })},
	}
	for i := range all {
		all[i].name = "question/" + all[i].name
	}
	return all
}

// count returns a query for the total of a wide range, filtered on those of the fields that a sampled event has.
func (d draw) count(fields ...string) query {
	q, e := d.wideRange(), d.events[d.IntN(len(d.events))]
	q.Limit = 0
	values := map[string]string{"activity_type": e.ActivityType, "activity_group": e.ActivityGroup, "actor_id": e.Actor.ID, "actor_type": e.Actor.ActorType}
	for key, value := range e.Metadata {
		values["metadata."+key] = value
	}
	for _, field := range fields {
		if values[field] != "" {
			q = q.where(field, values[field])
		}
	}
	return q
}

// whole returns q about an insight that also depends on events outside its range.
func (d draw) whole(q query, insight string) query {
	q.Limit, q.Insight, q.StatusesOf, q.LongestFlow = 0, insight, d.statusesOf, d.longestFlow
	return q
}

func (q query) top(field string) query {
	q.Limit, q.Total, q.Insight, q.GroupBy = topSize, false, groups, field
	return q
}

func coldName(question read) string { return "cold/" + strings.TrimPrefix(question.name, "question/") }

// runCold times a question as the first request to a server that has just started, and holds the answer to the
// one that the question's trial checked. PostgreSQL stays warm, and the peers' figures are their warm ones.
func (b *bench) runCold(ctx context.Context, question read) {
	if b.report.find(question.name, unitMillis) == nil {
		b.runRead(ctx, question)
	}
	warm, fig := b.report.figure(question.name, unitMillis), b.report.figure(coldName(question), unitMillis)
	if fig.Absent = warm.Absent; fig.Absent {
		return
	}
	t := b.trials[question.name]
	for _, c := range b.contenders {
		b.attempt(ctx, fig, c, func(ctx context.Context) error {
			a, ok := c.(*auditapi)
			if !ok {
				return fig.borrow(warm, c.name())
			} else if b.report.failed(question.name) {
				return errors.New("the question has failed on a warm server")
			}
			var latencies []time.Duration
			for len(latencies) == 0 || len(latencies) < coldStarts && latencies[0] < slowAnswer {
				i := len(latencies) % len(t.answers)
				if err := a.restart(ctx, defaultMemory); err != nil {
					return err
				}
				q, start := t.queries[checking][i], time.Now()
				got, err := ask(ctx, a, q)
				if latencies = append(latencies, time.Since(start)); err == nil {
					err = differ(q, t.answers[i], got)
				}
				if err != nil {
					return fmt.Errorf("%v: %w", q, err)
				}
			}
			fig.setMedian(a.name(), latencies)
			return nil
		})
	}
}
