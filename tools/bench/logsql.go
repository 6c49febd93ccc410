package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// logsQL returns VictoriaLogs' query for q, with the columns of a [row]. It is asked for no lookup, for no page
// but a first one of events, and not for the durations of steps, since it cannot set one event against another.
func logsQL(q query) (string, error) {
	const entity, flow = "entity.type, entity.id", "parent_flow.correlation_id"
	insight := q.Insight
	q.Insight = ""
	scope, err := logsFilter(q)
	if err != nil {
		return "", err
	}
	count := " | stats count() total"
	switch {
	case q.IDs != nil, q.After != nil:
	case insight == "" && q.Limit == 0:
		return scope + count, nil
	case insight == "" && q.Total:
		return fmt.Sprintf("%s | sort by (_time desc) limit %d | rename _time timestamp | union (%[1]s%[3]s)", scope, q.Limit, count), nil
	case insight == "" && q.isBarePage():
		return scope + " | copy _time timestamp", nil
	case insight == pairSums, insight == dailyDistinct:
		return scope + measurePipes(q, insight), nil
	case insight == entities && q.Limit == 0:
		return scope + " entity.id:* | stats count_uniq(" + entity + ") total", nil
	case insight == flows && q.Limit == 0:
		return scope + " | stats count_uniq(" + flow + ") total", nil
	case insight == groups:
		return fmt.Sprintf("%s | top %d by (%s) hits as n | rename %[3]s subject", scope, q.Limit, logsField(q.GroupBy)), nil
	case insight == unrecovered: // as in [unrecoveredStatement]
		to := q.To
		q.To = time.Time{}
		since, err := logsFilter(q)
		return fmt.Sprintf("%s entity.id:* (%s OR %s _time:<%s) | stats by (%s) row_max(_time, activity_status) latest | %s", since,
			logsIn("activity_status", q.StatusesOf["success"]), logsIn("activity_status", q.StatusesOf["failure"]), stamp(to), entity, latestFailed(q)) + count, err
	case insight == failedFlows:
		around, err := logsFilter(q.around())
		return fmt.Sprintf("%s %s:* | math (activity_sequence default 0) * 1e10 + _time / 1e9 as place"+
			" | stats by (%[2]s) count() if (%s) touches, row_max(place, activity_status) latest | filter touches:>0 | %s", around, flow, scope, latestFailed(q)) + count, err
	}
	return "", errNotOffered
}

// latestFailed keeps the groups whose field latest, which row_max has made, is of a failure.
func latestFailed(q query) string {
	return "filter " + logsIn("latest", each(q.StatusesOf["failure"], func(status string) string {
		return `{"activity_status":` + strconv.Quote(status) + "}"
	}))
}

func logsFilter(q query) (string, error) {
	filters, err := matches(q)
	terms := []string{"*"}
	if !q.From.IsZero() {
		terms = append(terms, "_time:>="+stamp(q.From))
	}
	if !q.To.IsZero() {
		terms = append(terms, "_time:<"+stamp(q.To))
	}
	for _, m := range filters {
		fields := m.columns
		if m.key == errorCodeKey {
			fields = []string{"error_code"}
		} else if fields == nil {
			fields = []string{"metadata." + m.key}
		}
		tests := each(fields, func(field string) string { return logsIn(field, m.values) })
		terms = append(terms, "("+strings.Join(tests, " OR ")+")")
	}
	for _, c := range q.Conditions {
		term, err := c.logsQL()
		if err != nil {
			return "", err
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, " "), err
}

func logsIn(column string, values []string) string {
	if len(values) == 1 {
		return logsField(column) + ":=" + strconv.Quote(values[0])
	}
	return logsField(column) + ":in(" + strings.Join(each(values, strconv.Quote), ",") + ")"
}

// logsField returns the name that VictoriaLogs gives to a column of the flat row. It flattens an event with dots.
func logsField(column string) string {
	switch column {
	case "activity_type":
		return "_msg"
	case "actor_type":
		return "actor.actor_type"
	}
	for _, object := range []string{"parent_flow", "target_flow", "entity", "actor"} {
		if member, ok := strings.CutPrefix(column, object+"_"); ok {
			return object + "." + member
		}
	}
	return strconv.Quote(column)
}
