package main

import (
	"fmt"
	"strings"
	"time"
)

// A dialect spells the parts of a SELECT in which PostgreSQL and ClickHouse differ.
type dialect interface {
	text(value string) string
	instant(t time.Time) string
	metadata(key string) string
	// member and number give the text and the whole number under a key of a JSON column.
	member(at place) string
	number(at place) string
	contains(operand, text string) string
	metadataContains(text string) string
	hasID(ids []string) string
	before(last item) string
	// last is the aggregate that gives the value of a group's last row in some order.
	last(value, order string) string
	// steps is the statement for flowStats, given the clauses from FROM on that make a group of each flow.
	steps(flows string) string
}

// statement returns one SELECT for q. If q asks for its total, each row has it in the column total.
func statement(d dialect, table string, q query) (string, error) {
	switch q.Insight {
	case entities, flows, unrecovered, failedFlows, hours, groups, flowStats, pairSums, dailyDistinct:
		return summary(d, table, q)
	}
	where, err := predicate(d, q)
	if err != nil {
		return "", err
	}
	scope := " FROM " + table + " WHERE " + where
	list := selected(q)
	switch {
	case q.IDs != nil:
		return "SELECT " + list + scope, nil
	case q.Limit == 0:
		return "SELECT count(*) AS total" + scope, nil
	case q.Total && q.Few:
		list += ", count(*) OVER () AS total"
	case q.Total:
		list += ", (SELECT count(*)" + scope + ") AS total"
	}
	return fmt.Sprintf("SELECT %s%s ORDER BY timestamp DESC, id DESC LIMIT %d", list, scope, q.Limit), nil
}

func predicate(d dialect, q query) (string, error) {
	filters, err := matches(q)
	if err != nil {
		return "", err
	}
	if q.IDs != nil {
		return d.hasID(q.IDs), nil
	}
	var terms []string
	if !q.From.IsZero() {
		terms = append(terms, "timestamp >= "+d.instant(q.From))
	}
	if q.After != nil {
		terms = append(terms, d.before(q.After.Last))
	} else if !q.To.IsZero() {
		terms = append(terms, "timestamp < "+d.instant(q.To))
	}
	for _, m := range filters {
		operands := m.columns
		if operands == nil {
			operands = []string{d.metadata(m.key)}
		}
		values := each(m.values, d.text)
		test := " IN (" + strings.Join(values, ",") + ")"
		if len(values) == 1 {
			test = " = " + values[0]
		}
		terms = append(terms, "("+strings.Join(operands, test+" OR ")+test+")")
	}
	for _, c := range q.Conditions {
		terms = append(terms, c.sql(d))
	}
	if terms == nil {
		return "true", nil
	}
	return strings.Join(terms, " AND "), nil
}
