package main

import (
	"fmt"
	"strings"
	"time"
)

// summary is [statement] for the insights that PostgreSQL and ClickHouse both answer. Its columns are among
// subject, at, n, measure and total. It does less than auditapi: it does not split counts by outcome, nor steps by flow type.
func summary(d dialect, table string, q query) (string, error) {
	const flow = "parent_flow_correlation_id"
	insight := q.Insight
	q.Insight = ""
	switch insight {
	case unrecovered:
		return unrecoveredStatement(d, table, q)
	case failedFlows, flowStats:
		return wholeFlowsStatement(d, table, q, insight)
	}
	where, err := predicate(d, q)
	if err != nil {
		return "", err
	}
	scope := " FROM " + table + " WHERE " + where
	id, key := flow, flow
	switch insight {
	case pairSums, dailyDistinct:
		return measureStatement(d, q, insight, scope), nil
	case hours:
		return "SELECT date_trunc('hour', timestamp) AS at, count(*) AS n, sum(count(*)) OVER () AS total" + scope + " GROUP BY at ORDER BY at", nil
	case groups:
		operand := q.GroupBy
		if key, ok := strings.CutPrefix(operand, "metadata."); ok {
			operand = d.metadata(key)
		}
		return fmt.Sprintf("SELECT coalesce(%s, '') AS subject, count(*) AS n%s GROUP BY subject ORDER BY n DESC LIMIT %d", operand, scope, q.Limit), nil
	case entities:
		id, key = "entity_id", "entity_type, entity_id"
	}
	if q.Limit == 0 {
		return fmt.Sprintf("SELECT count(DISTINCT (%s)) AS total%s AND %s != ''", key, scope, id), nil
	}
	// One grouping gives both page and total.
	return fmt.Sprintf("SELECT %s AS subject, max(timestamp) AS at, count(*) OVER () AS total%s GROUP BY %s HAVING %[1]s != '' ORDER BY at DESC LIMIT %[4]d",
		id, scope, key, q.Limit), nil
}

// hasOutcome needs q to have statuses for the outcome.
func hasOutcome(d dialect, q query, outcome string) string {
	return "activity_status IN (" + strings.Join(each(q.StatusesOf[outcome], d.text), ",") + ")"
}

// unrecoveredStatement needs a scope of one activity type. An entity is unrecovered if, of its failures in the
// range and its successes since the range began, the last is a failure.
func unrecoveredStatement(d dialect, table string, q query) (string, error) {
	to := q.To
	q.To = time.Time{}
	where, err := predicate(d, q)
	failure := hasOutcome(d, q, "failure")
	return fmt.Sprintf(`
		SELECT count(*) AS total FROM (
			SELECT 1 FROM %s WHERE %s AND entity_id != '' AND (%s OR %s AND timestamp < %s)
			GROUP BY entity_type, entity_id HAVING %s
		) AS entities`, table, where, hasOutcome(d, q, "success"), failure, d.instant(to), d.last(failure, "timestamp")), err
}

// wholeFlowsStatement groups the events around the range by flow, and keeps the flows that have one in scope.
func wholeFlowsStatement(d dialect, table string, q query, insight string) (string, error) {
	inScope, err := predicate(d, q)
	if err != nil {
		return "", err
	}
	around, err := predicate(d, q.around())
	touched := fmt.Sprintf(" FROM %s WHERE %s AND parent_flow_correlation_id != '' GROUP BY parent_flow_correlation_id HAVING count(*) FILTER (WHERE %s) > 0",
		table, around, inScope)
	if insight == flowStats {
		return d.steps(touched), err
	}
	failed := d.last(hasOutcome(d, q, "failure"), "(coalesce(activity_sequence, 0), timestamp)")
	return "SELECT count(*) AS total FROM (SELECT 1" + touched + " AND " + failed + ") AS flows", err
}

// around returns a scope that has all of every flow that q touches.
func (q query) around() query {
	if q.LongestFlow == 0 {
		return query{}
	}
	return query{From: q.From.Add(-q.LongestFlow), To: q.To.Add(q.LongestFlow)}
}

func (*parameters) last(value, order string) string {
	return "(array_agg(" + value + " ORDER BY " + order + " DESC))[1]"
}

func (clickhouse) last(value, order string) string { return "argMax(" + value + ", " + order + ")" }

func (*parameters) steps(flows string) string {
	return `
		SELECT step AS subject, count(*) AS n, sum(count(*) FILTER (WHERE place = 1)) OVER () AS total,
			percentile_disc('{0.5,0.9,0.99,1}'::float8[]) WITHIN GROUP (ORDER BY times[place] - times[place - 1])
		FROM (SELECT array_agg(timestamp ORDER BY timestamp) AS times, array_agg(activity_type ORDER BY timestamp) AS types` + flows + `) AS flows,
			unnest(types) WITH ORDINALITY AS steps (step, place)
		GROUP BY step`
}

// steps estimates its percentiles from a sample, where auditapi's are exact to three digits.
func (clickhouse) steps(flows string) string {
	return `
		SELECT step AS subject, count() AS n, sum(countIf(place = 1)) OVER () AS total, quantilesIf(0.5, 0.9, 0.99, 1)(took, place > 1)
		FROM (SELECT groupArray(toUnixTimestamp64Micro(timestamp)) AS times, groupArray(activity_type) AS types` + flows + `)
		ARRAY JOIN arraySort((_, time) -> time, types, times) AS step, arrayDifference(arraySort(times)) AS took, arrayEnumerate(times) AS place
		GROUP BY step`
}
