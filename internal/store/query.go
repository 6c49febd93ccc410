package store

import (
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A query gathers the parameters of one statement while its text is put together. $1 is the log.
//
// The methods here give the FROM and WHERE clauses that reach events through each index.
type query struct{ args []any }

func (v *view) newQuery() *query { return &query{args: append(make([]any, 0, 12), int32(v.log))} }

func (v *view) queue(q *query, sql string) *pgx.QueuedQuery { return v.batch.Queue(sql, q.args...) }

// bind adds a parameter, and returns its placeholder.
func (q *query) bind(value any) string {
	q.args = append(q.args, value)
	return "$" + strconv.Itoa(len(q.args))
}

func (q *query) time(t event.Micros) string { return q.bind(int64(t)) + "::bigint" }

// partitions gives the condition that leaves out the partitions without events of a period.
func (q *query) partitions(p period) string {
	if p == always {
		return ""
	}
	return " AND (month = 0 OR month BETWEEN " + q.bind(monthOf(p.from)) + " AND " + q.bind(monthOf(p.to-1)) + ")"
}

// matching gives the conditions of a selection, but for its times, which only prune partitions here.
func (q *query) matching(sel selection) string {
	var sql strings.Builder
	sql.WriteString(" AND log = $1" + q.partitions(sel.period))
	if sel.afterSeq > 0 {
		sql.WriteString(" AND seq > " + q.bind(sel.afterSeq))
	}
	if sel.asOf != AtHead {
		sql.WriteString(" AND seq <= " + q.bind(sel.asOf))
	}
	if sel.lookup != nil {
		sql.WriteString(" AND " + sel.lookup.condition(q))
	}
	for _, condition := range sel.conditions {
		sql.WriteString(" AND " + condition(q))
	}
	return sql.String()
}

// during gives all the conditions of a selection.
func (q *query) during(sel selection) string {
	if sel.period == always {
		return q.matching(sel)
	}
	return " AND ts >= " + q.time(sel.from) + " AND ts < " + q.time(sel.to) + q.matching(sel)
}

const fromTimeIndex = " FROM events WHERE kind >= 0"

// bySeq reaches the events of a selection through their seq.
func (q *query) bySeq(sel selection) string {
	return " FROM events WHERE seq > 0 AND seq_block(seq) BETWEEN seq_block(" + q.bind(sel.afterSeq) +
		") AND seq_block(" + q.bind(sel.asOf) + ")" + q.during(sel)
}

// byLookup selects the events of a selection through the indexes of its lookup.
func (q *query) byLookup(list string, sel selection) string {
	l := sel.lookup
	sel.lookup = nil
	var key, value string
	if len(l.values) == 1 {
		value = q.bind(l.values[0])
		key = "lookup_key($1, " + value + ")"
	} else {
		values := q.bind(l.values) + "::bytea[]"
		key, value = "ANY(ARRAY(SELECT lookup_key($1, v) FROM unnest("+values+") v))", "ANY("+values+")"
	}
	rest := q.during(sel)
	if sel.period != always {
		rest += q.spans(sel.period)
	}
	var selects []string
	for _, c := range l.columns {
		selects = append(selects, "SELECT "+list+fromLookupIndex(c, key)+" AND "+c.name+" = "+value+rest)
		rest += " AND NOT " + c.name + " = " + value // an event in two columns counts once
	}
	return strings.Join(selects, " UNION ALL ")
}

func fromLookupIndex(c *column, key string) string {
	return " FROM events WHERE " + c.name + " <> '' AND lookup_key(log, " + c.name + ") = " + key
}

func (q *query) spans(p period) string {
	return " AND lookup_span(ts) BETWEEN lookup_span(" + q.time(p.from) + ") AND lookup_span(" + q.time(p.to-1) + ")"
}

// byKeys selects the events that have the given timestamps and ids, in that order.
func (q *query) byKeys(keys []keyset.Key, list string, sel selection) string {
	times, ids := make([]int64, len(keys)), make([]uuid.UUID, len(keys))
	for i, key := range keys {
		times[i], ids[i] = int64(key.Timestamp), key.ID
	}
	arrays, names, home := q.bind(times)+"::bigint[], "+q.ids(ids), "at, wanted", ""
	if monthOf(sel.to-1)-monthOf(sel.from) > 1 { // choosing partitions key by key costs as much as trying one
		months := make([]int16, len(keys))
		for i, key := range keys {
			months[i] = monthOf(key.Timestamp)
		}
		arrays, names, home = arrays+", "+q.bind(months)+"::smallint[]", names+", home", " AND month IN (0, home)"
	}
	return "SELECT e.* FROM unnest(" + arrays + ") k (" + names + "), LATERAL (SELECT " + list + fromTimeIndex +
		" AND ts = at AND id = wanted" + home + q.matching(sel) + " LIMIT 1) e"
}

func (q *query) ids(ids []uuid.UUID) string { return q.bind(uuidArray(ids)) + "::uuid[]" }

// uuidArray spares pgx the way through text that it would take for each uuid.UUID.
func uuidArray(ids []uuid.UUID) pgtype.FlatArray[pgtype.UUID] {
	array := make(pgtype.FlatArray[pgtype.UUID], len(ids))
	for i, id := range ids {
		array[i] = pgtype.UUID{Bytes: id, Valid: true}
	}
	return array
}

// periods gives a FROM item with a row (lo, hi) for each period, in order.
func (q *query) periods(periods []period) string {
	los, his := make([]int64, len(periods)), make([]int64, len(periods))
	for i, p := range periods {
		los[i], his[i] = int64(p.from), int64(p.to)
	}
	return "unnest(" + q.bind(los) + "::bigint[], " + q.bind(his) + "::bigint[]) p (lo, hi)"
}

// units gives the condition that a column, which numbers units of time, names one that p touches.
func (q *query) units(column string, p period, unit event.Micros) string {
	first, last := floor(p.from, unit), floor(p.to-1, unit)
	if p.empty() {
		last = first - 1
	}
	return " AND " + column + " BETWEEN " + q.bind(first) + " AND " + q.bind(last)
}
