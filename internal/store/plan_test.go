package store

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// A planNode is a part of what EXPLAIN (ANALYZE, FORMAT JSON) prints.
type planNode struct {
	Type     string     `json:"Node Type"`
	Table    string     `json:"Relation Name"`
	Index    string     `json:"Index Name"`
	Rows     float64    `json:"Actual Rows"`
	Filtered float64    `json:"Rows Removed by Filter"`
	Loops    float64    `json:"Actual Loops"`
	Plans    []planNode `json:"Plans"`
}

// An explainer has PostgreSQL explain each statement of a store's reads as it runs.
type explainer struct {
	parents map[string]string // of the partitions' indexes

	ways       map[string]bool // by which events were reached: an index, or the kind of scan
	partitions map[string]bool
	rows       float64
	statements string
}

func explain(t *testing.T, s *Store) *explainer {
	x := &explainer{parents: map[string]string{}}
	config := s.reads.Config()
	config.MaxConns = 1
	tune := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		check(t, tune(ctx, conn))
		_, err := conn.Exec(ctx, `LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on;
			SET auto_explain.log_timing = off; SET auto_explain.log_format = json; SET auto_explain.log_level = notice`)
		return err
	}
	config.ConnConfig.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		var explained struct {
			Text string `json:"Query Text"`
			Plan planNode
		}
		_, text, _ := strings.Cut(notice.Message, "plan:")
		check(t, json.Unmarshal([]byte(text), &explained))
		x.statements += explained.Text + "\n"
		x.add(explained.Plan)
	}
	s.reads.Close()
	var err error
	s.reads, err = pgxpool.NewWithConfig(t.Context(), config)
	check(t, err)

	rows, _ := s.writes.Query(t.Context(), `SELECT inhrelid::regclass::text, inhparent::regclass::text FROM pg_inherits`)
	var child, parent string
	_, err = pgx.ForEachRow(rows, []any{&child, &parent}, func() error { x.parents[child] = parent; return nil })
	check(t, err)
	x.reset()
	return x
}

func (x *explainer) reset() {
	x.ways, x.partitions, x.rows, x.statements = map[string]bool{}, map[string]bool{}, 0, ""
}

func (x *explainer) add(node planNode) {
	if x.parents[node.Table] == "events" && node.Loops > 0 {
		way := node.Type
		if strings.HasPrefix(way, "Index") {
			way = strings.TrimPrefix(x.parents[node.Index], "events_by_")
		}
		x.ways[way], x.partitions[node.Table] = true, true
		x.rows += (node.Rows + node.Filtered) * node.Loops
	}
	if strings.HasSuffix(node.Table, "_tallies") {
		x.rows += node.Filtered * node.Loops
	}
	for _, child := range node.Plans {
		x.add(child)
	}
}

func (x *explainer) expect(t *testing.T, name, ways string, mostRows float64, mostPartitions int) {
	t.Helper()
	got := strings.Join(slices.Sorted(maps.Keys(x.ways)), " ")
	if got != ways || x.rows > mostRows || len(x.partitions) > mostPartitions {
		t.Errorf("%s read %v rows in %d partitions by %q; want at most %v in %d by %q\n%s",
			name, x.rows, len(x.partitions), got, mostRows, mostPartitions, ways, x.statements)
	}
	x.reset()
}

// Each read takes its index, and reads about as many rows as it returns, among 40 tenants and 36 months.
// The plans are first made while the tables are empty, and then again from statistics.
func TestReadsTakeTheirIndexes(t *testing.T) {
	const months, size = 36, 18_000
	s, start := storeOn(t, pgtest.PlainURL(t)), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for month := range months {
		check(t, s.PreparePartitions(t.Context(), start.AddDate(0, month, 0)))
	}
	log, x := newLog(t, s, 20), explain(t, s)
	eventAt := func(i int) event.Event {
		return newEventAt(start.Add(time.Duration(i)*87*time.Minute), "activity_type", fmt.Sprint("T", i%50), "entity.id", fmt.Sprint("e", i%600),
			"actor.id", fmt.Sprint("a", i%3), "parent_flow.correlation_id", fmt.Sprint("f", i/10), "target_flow.correlation_id", fmt.Sprint("f", i/10+1),
			"partner", fmt.Sprint("p", i%40), "trace", fmt.Sprint("t", i/10))
	}
	const march, all = "&from=2025-03-02T10:00:00.5Z&to=2025-03-30T10:00:00.5Z", months + 1
	reads := []struct {
		query, ways string
		rows        float64
		partitions  int
	}{
		{"limit=50", "time", 100, all},
		{"sort=timestamp" + march, "time", 60, 2},
		{"limit=0" + march, "time", 2, 2},
		{"limit=0&activity_type=T7&outcome=success", "", 0, 0},
		{"limit=0&metadata.partner=p3", "", 0, 0},
		{"limit=0&as_of=17990&outcome=success", "seq", 128, all},
		{"limit=0&as_of=9000&outcome=success", "", 0, 0},
		{"as_of=9000", "time", 100, all},
		{"sort=seq" + march, "seq time", 150, 2},
		{"activity_type=T7", "time", 150, all},
		{"activity_type=none", "", 0, 0},
		{"metadata.trace=t1700", "time", 30, 2},
		{"entity_id=e7", "entity", 60, all},
		{"entity_id=e7&entity_id=e8" + march, "entity", 4, 2},
		{"correlation_id=f900", "parent_flow target_flow", 20, all},
		{"actor_id=a1" + march, "actor", 160, 2},
		{"sort=seq&after_seq=17990&actor_id=a1", "seq", 200, all},
		{"limit=0&actor_id=a1&actor_id=nobody&outcome=success", "", 0, 0},
		{"sort=seq&after_seq=17900", "seq", 300, all},
	}
	run := func(query string) *PageQuery {
		params, err := url.ParseQuery(query)
		check(t, err)
		q := firstPage(t, params)
		turn(t, s, log, q, func(*event.Event) {})
		return q
	}
	for _, read := range reads {
		if !strings.Contains(read.query, "as_of") && !strings.Contains(read.query, "after_seq") {
			run(read.query)
		}
	}

	check(t, s.Get(t.Context(), log, []uuid.UUID{uuid.New()}, nil, event.Standard, nil))

	events := make([]event.Event, size)
	for i := range events {
		events[i] = eventAt(i)
	}
	for i := range 100 {
		events[i].ID = uuid.New()
	}
	store(t, s, log, events)
	for tenant := range int32(40) {
		if tenant != 20 {
			others := make([]event.Event, 100)
			for i := range others {
				others[i] = eventAt(i * 180)
			}
			store(t, s, newLog(t, s, tenant), others)
		}
	}
	tallyAll(t, s)

	get := func(ids ...uuid.UUID) {
		found := 0
		check(t, s.Get(t.Context(), log, ids, nil, event.Standard, func(*event.Event) bool { found++; return true }))
		if found != len(ids) {
			t.Errorf("found %d of %d ids", found, len(ids))
		}
	}
	for _, statement := range []string{"", "ANALYZE"} {
		_, err := s.writes.Exec(t.Context(), statement)
		check(t, err)
		x.reset()
		for _, read := range reads {
			run(read.query)
			x.expect(t, read.query, read.ways, read.rows, read.partitions)
		}
		get(events[9000].ID, events[9001].ID)
		x.expect(t, "ids that tell their time", "id time", 2, 2)
		get(events[1].ID)
		x.expect(t, "a random id", "id", 2, all)

		last := run("limit=50")
		x.reset()
		last.After.Timestamp = events[40].Timestamp
		turn(t, s, log, last, func(*event.Event) {})
		x.expect(t, "the last page", "time", 41, 2)
	}
}

func TestOnlyTheRestrictedFieldsAskedForAreSelected(t *testing.T) {
	s := storeOn(t, pgtest.PlainURL(t))
	log, x := newLog(t, s, 1), explain(t, s)
	e := newEventAt(time.Now(), "entity.id", "e", "context", strings.Repeat("1", 2*wideBytes))
	store(t, s, log, []event.Event{e})
	for fields, want := range map[string][]string{"standard": nil, "actor.name,context": {"salt", "actor_name"}} {
		x.reset()
		q := firstPage(t, url.Values{"fields": {fields}})
		turn(t, s, log, q, func(*event.Event) {})
		turn(t, s, log, firstPage(t, url.Values{"fields": {fields}, "entity_id": {"e"}}), func(*event.Event) {})
		check(t, s.Get(t.Context(), log, []uuid.UUID{e.ID}, nil, q.Fields, func(*event.Event) bool { return true }))

		var got []string
		for _, name := range []string{"salt", "entity_before", "entity_after", "actor_name", "actor_context", "raw", "* FROM events"} {
			if strings.Contains(x.statements, name) {
				got = append(got, name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("fields=%s selected %v, want %v", fields, got, want)
		}
	}
}

func TestOneCommonKindAmongManyRareOnesTakesFewSteps(t *testing.T) {
	s, start := storeOn(t, pgtest.PlainURL(t)), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	log, x := newLog(t, s, 1), explain(t, s)
	var events []event.Event
	for i := range 3000 {
		at := start.Add(time.Duration(i) * time.Hour)
		events = append(events, newEventAt(at, "activity_group", "G", "env", "prod"), newEventAt(at, "env", "prod"),
			newEventAt(at, "activity_group", "G", "activity_type", fmt.Sprint(i), "env", "prod"))
	}
	store(t, s, log, events)
	tallyAll(t, s)
	q := firstPage(t, url.Values{"activity_group": {"G"}, "metadata.env": {"prod"}, "limit": {"0"}})
	if turn(t, s, log, q, nil); q.Total != 6000 || strings.Count(x.statements, "hour_tallies") > 20 {
		t.Errorf("counted %d of 6000 with %d reads of the tallies", q.Total, strings.Count(x.statements, "hour_tallies"))
	}
}

func TestTalliesStayFewForAnEventWithManyLabels(t *testing.T) {
	s := newStore(t)
	var pairs []string
	for i := range 20_000 {
		pairs = append(pairs, fmt.Sprint(100_000+i), "x")
	}
	store(t, s, newLog(t, s, 1), []event.Event{newEventAt(time.Now(), pairs...)})
	tallyAll(t, s)
	var rows int
	check(t, s.writes.QueryRow(t.Context(), `SELECT count(*) FROM hour_tallies`).Scan(&rows))
	if rows > maxKeys+3 {
		t.Errorf("one event has %d tallies", rows)
	}
}
