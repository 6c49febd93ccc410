package store

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *Store {
	t.Helper()
	return storeOn(t, pgtest.URL(t))
}

// storeOn spreads the tables if the database is on Citus.
func storeOn(t *testing.T, databaseURL string) *Store {
	t.Helper()
	s, err := Open(t.Context(), databaseURL)
	check(t, err)
	t.Cleanup(s.Close)
	_, err = migrations.Apply(t.Context(), s.writes)
	check(t, err)
	_, err = migrations.Distribute(t.Context(), s.writes, s.citus)
	check(t, err)
	return s
}

func newLog(t *testing.T, s *Store, tenant int32) LogID {
	t.Helper()
	check(t, pgx.BeginFunc(t.Context(), s.writes, func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `INSERT INTO tenants (id, name, wrapped_key) VALUES ($1, $2, '')`, tenant, fmt.Sprint(tenant))
		check(t, err)
		return CreateLogs(t.Context(), tx, tenant)
	}))
	return LogOf(tenant, scope.EventsLog)
}

// A plainKey has no secret, and encrypts nothing.
type plainKey struct{}

func (plainKey) Sign(message []byte) [16]byte { return proof.Position(message, 0) }
func (plainKey) Open(*event.Event) error      { return nil }

func batchOf(events ...event.Event) Batch {
	return Batch{Events: events, Digests: make([]proof.Hash, len(events)), Key: plainKey{}, Same: func(a, b event.Event) bool {
		return slices.Equal(a.AppendSent(nil), b.AppendSent(nil))
	}}
}

// newEventAt returns an event with the given values; a key that is no field's path is a metadata key.
func newEventAt(at time.Time, pairs ...string) event.Event {
	e := event.Event{ID: event.NewID(at), Timestamp: event.MicrosOf(at)}
	e.Values[event.ActivityType], e.Values[event.Outcome] = []byte("A"), []byte("success")
	for pair := range slices.Chunk(pairs, 2) {
		if f := slices.Index(fieldPaths, pair[0]); f >= 0 {
			e.Values[f] = event.Escape(pair[1])
		} else {
			e.Labels = append(e.Labels, event.Label{Key: event.Escape(pair[0]), Value: event.Escape(pair[1])})
		}
	}
	return e
}

var fieldPaths = event.All.Paths()

func store(t *testing.T, s *Store, log LogID, events []event.Event) {
	t.Helper()
	receipt, err := s.Append(t.Context(), log, batchOf(events...))
	if err != nil || receipt.Accepted != len(events) {
		t.Fatalf("Append = %+v, %v; want %d accepted", receipt, err, len(events))
	}
}

func tallyAll(t *testing.T, s *Store) {
	t.Helper()
	for unfinished := true; unfinished; {
		var err error
		unfinished, err = s.Tally(t.Context(), 1)
		check(t, err)
	}
}

// firstPage returns the query for the first page of a list.
func firstPage(t *testing.T, params url.Values) *PageQuery {
	t.Helper()
	r, err := scope.ParseList(params.Encode(), time.Now())
	check(t, err)
	q := &PageQuery{Scope: r.Scope, Sort: r.Sort, Limit: r.Limit, Fields: r.Projection.Fields, Count: r.IncludeTotal, Total: keyset.Uncounted}
	if q.AsOf = AtHead; r.AsOf != nil {
		q.AsOf = *r.AsOf
	}
	return q
}

// turn reads a page, moves q to the next, and reports whether there is one.
func turn(t *testing.T, s *Store, log LogID, q *PageQuery, each func(*event.Event)) bool {
	t.Helper()
	last := q.After
	page, err := s.Page(t.Context(), log, q, func(e *event.Event) bool {
		each(e)
		q.Delivered++
		last = &keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq}
		return true
	})
	check(t, err)
	q.After, q.AsOf, q.Total, q.Count = last, page.AsOf, page.Total, false
	return page.More
}
