// Package tenanttest gives a test one tenant in a real store, with no server and no background jobs. The test takes
// each step of a job itself, so it need not wait for anything.
//
// A package that uses it needs
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
package tenanttest

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/migrations"
)

// Name is the tenant's name.
const Name = "acme"

// A Tenant has a database of its own.
type Tenant struct {
	URL   string // of the database
	Store *store.Store
	Auth  *auth.Service
	Admin *auth.Principal // a key with every permission

	t      *testing.T
	random *rand.Rand
	count  int
}

var migrated pgtest.Template

// New makes the test parallel, and returns a tenant with no events.
func New(t *testing.T) *Tenant {
	t.Helper()
	t.Parallel()
	database := migrated.URL(t, func(url string) {
		st := Must(store.Open(t.Context(), url))(t)
		defer st.Close()
		Must(migrations.Apply(t.Context(), st.Pool()))(t)
	})
	st := Must(store.Open(t.Context(), database))(t)
	t.Cleanup(st.Close)
	ring := Must(keyring.Open(t.Context(), st.Pool(), "a secret for tests that is long enough"))(t)
	x := &Tenant{URL: database, Store: st, Auth: auth.New(st, ring), t: t, random: rand.New(rand.NewPCG(1, 2))}
	x.Admin = x.Key(nil, auth.Write, auth.Read, auth.Restricted, auth.Export, auth.Admin)
	return x
}

// Key returns the holder of a new key. pin may be nil.
func (x *Tenant) Key(pin url.Values, can ...auth.Permission) *auth.Principal {
	x.t.Helper()
	token := Must(x.Auth.CreateKey(x.t.Context(), Name, Must(auth.ParsePermissions(can))(x.t), pin))(x.t)
	return Must(x.Auth.Authenticate(x.t.Context(), token))(x.t)
}

// Add commits one event for each actor, as one segment, and returns them. The event with seq n has the restricted
// actor.name "name-n". Timestamps are random, so their order is not that of seq.
func (x *Tenant) Add(actors ...string) []event.Event {
	x.t.Helper()
	var texts []string
	for _, actor := range actors {
		x.count++
		at := time.Date(2026, 3, 4, 9, 0, x.random.IntN(3600), 0, time.UTC)
		id := event.MakeID(at, [10]byte{8: byte(x.count >> 8), 9: byte(x.count)})
		texts = append(texts, fmt.Sprintf(`{"id":"%v","timestamp":%q,"activity_type":"login","actor":{"id":%q,"name":"name-%d"}}`,
			id, at.Format(time.RFC3339), actor, x.count))
	}
	events := Must(event.ParseBatch([]byte("[" + strings.Join(texts, ",") + "]")))(x.t)
	Must(x.Store.Append(x.t.Context(), x.Admin.EventsLog(), ingest.Prepare(x.Admin.TenantKey, events)))(x.t)
	return events
}

// Events returns every event of a log with all its fields, in order of seq. It leaves no record of the read.
func (x *Tenant) Events(log store.LogID) (events []gjson.Result) {
	x.t.Helper()
	q := &store.PageQuery{
		Scope: scope.Scope{From: event.MinTime, To: event.MaxTime, RetainedOnly: true}, Snapshot: store.Snapshot{AsOf: store.AtHead},
		Sort: keyset.BySeq, Limit: 1 << 16, Fields: event.All, Total: keyset.Uncounted,
	}
	Must(x.Store.Log(log, x.Admin.TenantKey).Page(x.t.Context(), q, func(e *event.Event) bool {
		events = append(events, gjson.ParseBytes(e.AppendJSON(nil, event.Projection{Fields: event.All})))
		return true
	}))(x.t)
	return events
}

// Records returns the system log's records of one activity.
func (x *Tenant) Records(activity string) (records []gjson.Result) {
	x.t.Helper()
	for _, e := range x.Events(x.Admin.SystemLog()) {
		if e.Get("activity_type").Str == activity {
			records = append(records, e)
		}
	}
	return records
}

// Exec runs a statement as the database's owner could, past the guard on destroying. $1 is the events log.
func (x *Tenant) Exec(sql string) {
	x.t.Helper()
	Check(x.t, x.Store.Destroy(x.t.Context(), func(tx pgx.Tx) error {
		_, err := tx.Exec(x.t.Context(), sql, x.Admin.EventsLog())
		return err
	}))
}

// Must returns a function that gives value, or ends the test if there was an error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Refused fails the test unless err is a problem with the code.
func Refused(t testing.TB, what string, err error, code problem.Code) {
	t.Helper()
	if got := problem.CodeOf(err); got != code {
		t.Errorf("%s: got %q (%v), want %q", what, got, err, code)
	}
}

// Same fails the test unless got prints as want.
func Same(t testing.TB, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s:\n got %.2000s\nwant %.2000s", what, text, want)
	}
}
