package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/scope"
)

// Half of the events are of one entity, which shares its id with a rare one of another type.
func TestInsightsReadFewRows(t *testing.T) {
	const size, entities, flows = 20_000, 1002, 2000
	s, start := storeOn(t, pgtest.PlainURL(t)), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	log, x := newLog(t, s, 1), explain(t, s)
	list := func(query string, parse func(string, time.Time) (*scope.Request, error)) (listed int, total int64) {
		r, err := parse(query, start)
		check(t, err)
		q := &SubjectQuery{PageQuery{Scope: r.Scope, Sort: r.Sort, Limit: r.Limit, Count: true, Total: keyset.Uncounted}, r.Subjects}
		if q.AsOf = AtHead; r.AsOf != nil {
			q.AsOf = *r.AsOf
		}
		for {
			page, items, err := s.Subjects(t.Context(), log, q)
			check(t, err)
			if q.Delivered += int64(len(items)); !page.More || q.Limit == 0 {
				return int(q.Delivered), page.Total
			}
			//completeness:ignore the test compares what the pages add up to with the total
			q.After, q.Total, q.Count = &items[len(items)-1].Key, page.Total, false
		}
	}
	events := make([]event.Event, size)
	for i := range events {
		typ, id := "A", fmt.Sprint(i/20)
		if i%2 == 0 {
			id = "hot"
		}
		if i == size/2 {
			typ = "B"
		}
		events[i] = newEventAt(start.Add(time.Duration(i)*time.Minute), "activity_type", fmt.Sprint("T", i%5), "entity.type", typ, "entity.id", id,
			"parent_flow.correlation_id", fmt.Sprint(i/10), "partner", fmt.Sprint(i%7))
	}
	for _, half := range [][]event.Event{events[:size/2], events[size/2:]} { // The second pass adds to the sets of the first.
		store(t, s, log, half)
		tallyAll(t, s)
	}
	x.reset()

	const ragged = "&from=2024-01-01T00:30:00Z&to=2024-01-14T20:30:00Z"
	for _, c := range []struct {
		query, ways   string
		parse         func(string, time.Time) (*scope.Request, error)
		listed, total int
		rows          float64
	}{
		{"limit=0", "", scope.ParseEntities, 0, entities, 0},
		{"limit=0" + ragged, "time", scope.ParseFlows, 0, flows - 8, 60},
		{"limit=0&as_of=19950", "parent_flow seq", scope.ParseFlows, 0, flows - 5, 200},
		{"limit=0&flow_status=completed" + ragged, "seq", scope.ParseFlows, 0, flows - 8, size},
		{"limit=0&flow_status=completed&to=2024-01-01T01:00:00Z", "parent_flow time", scope.ParseFlows, 0, 6, 120},
		{"limit=20", "entity time", scope.ParseEntities, entities, entities, 3 * size},
		{"limit=20&sort=timestamp&fields=all", "entity time", scope.ParseEntities, entities, entities, 5 * size},
		{"limit=20&sort=seq", "parent_flow seq", scope.ParseFlows, flows, flows, 6 * size},
	} {
		if listed, total := list(c.query, c.parse); listed != c.listed || total != int64(c.total) {
			t.Errorf("%s gave %d of %d, want %d of %d", c.query, listed, total, c.listed, c.total)
		}
		x.expect(t, c.query, c.ways, c.rows, 1)
	}

	for _, query := range []string{"interval=hour&timezone=Asia/Kolkata", "interval=day&group_by=activity_type&top=2", "group_by=metadata.partner"} {
		r, breakdown, err := scope.ParseEventStats(query+ragged, start)
		check(t, err)
		_, _, err = s.Series(t.Context(), log, &r.Scope, Snapshot{AsOf: AtHead}, breakdown)
		check(t, err)
		x.expect(t, query, "", 0, 0)
	}

	all := &scope.Scope{From: event.MinTime, To: event.MaxTime}
	_, err := s.Latest(t.Context(), log, all, Snapshot{AsOf: AtHead}, []insight.Subject{{Type: "A", ID: "hot"}}, event.Standard,
		func(*event.Event, bool) bool { return true })
	check(t, err)
	x.expect(t, "the latest event of the hot entity", "entity time", 100, 1)
}
