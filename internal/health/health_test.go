package health_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
	"github.com/auditapi/auditapi/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	nine          = time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)
	busy, quiet   = health.Subject{Log: store.LogOf(1, scope.EventsLog)}, health.Subject{Log: store.LogOf(2, scope.EventsLog)}
	busySystemLog = store.LogOf(1, scope.SystemLog)
)

// An installation has one queue and some destinations, which a test sets.
type installation struct {
	*health.Service
	t            *testing.T
	backlogs     work.Backlogs
	destinations []health.Destination
	samples      atomic.Int32
}

func install(t *testing.T) *installation {
	t.Parallel()
	st := must(store.Open(t.Context(), pgtest.URL(t)))
	t.Cleanup(st.Close)
	must(migrations.Apply(t.Context(), st.Pool()))
	must(st.Pool().Exec(t.Context(), `INSERT INTO logs (id, tenant, name) VALUES (2, 1, 'system'), (3, 1, 'events'), (5, 2, 'events')`))
	x := &installation{t: t}
	x.Service = &health.Service{
		Store:        st,
		Queues:       []health.Queue{{Name: "q", Backlogs: func(context.Context, work.Querier) (work.Backlogs, error) { x.samples.Add(1); return x.backlogs, nil }}},
		Destinations: func(context.Context, work.Querier) ([]health.Destination, error) { return x.destinations, nil },
	}
	return x
}

func (x *installation) ingest(log store.LogID, n int) {
	must(x.Store.Pool().Exec(x.t.Context(), `UPDATE logs SET head = head + $2 WHERE id = $1`, log, n))
}

func (x *installation) sample(at time.Time) {
	if err := x.TakeSample(x.t.Context(), at); err != nil {
		x.t.Error(err)
	}
}

func (x *installation) expect(of health.Subject, query string, now time.Time, want ...string) {
	x.t.Helper()
	var got []string
	for _, p := range must(x.History(x.t.Context(), of, must(scope.ParseHealth(query, now)), now)).Points {
		got = append(got, describe(p))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		x.t.Errorf("%v, %s:\n got %q\nwant %q", of, query, got, want)
	}
}

func describe(p api.HealthPoint) string {
	text := fmt.Sprintf("%s in %d (%g/s) out %d (%g/s) stuck %d parked %d waiting %d", p.Start.Format("15:04"),
		p.Ingested, p.IngestedPerSecond, p.Delivered, p.DeliveredPerSecond, p.Stuck, p.Parked, p.Backlogs["q"].Waiting)
	if age := p.Backlogs["q"].OldestAgeSeconds; age != nil {
		text += fmt.Sprintf(" for %ds", *age)
	}
	return text
}

func TestAnHourHasTheLastGaugesAndTheSumsOfItsMinutes(t *testing.T) {
	x := install(t)
	x.ingest(busy.Log, 120)
	x.ingest(busySystemLog, 7)
	x.backlogs = work.Backlogs{int32(busy.Log): {Waiting: 90, Oldest: nine}, int32(busySystemLog): {Waiting: 9, Oldest: nine.Add(-time.Minute)}}
	x.destinations = []health.Destination{{Log: busy.Log, ID: "a", Delivered: 600, Stuck: 4}, {Log: busySystemLog, ID: "b", Parked: 2}}
	x.sample(nine.Add(time.Minute))

	x.ingest(busy.Log, 240)
	x.ingest(quiet.Log, 360)
	x.backlogs = work.Backlogs{int32(busy.Log): {Waiting: 5}}
	x.destinations = []health.Destination{{Log: busySystemLog, ID: "b", Delivered: 120, Parked: 1}} // the other has been deleted
	x.sample(nine.Add(2 * time.Minute))
	x.expect(busy, "from=-1h", nine.Add(150*time.Second),
		"09:00 in 120 (2/s) out 600 (10/s) stuck 4 parked 2 waiting 99 for 120s", "09:01 in 240 (4/s) out 120 (2/s) stuck 0 parked 1 waiting 5")
	x.expect(busy, "interval=hour", nine.Add(150*time.Second), "09:00 in 360 (3/s) out 720 (6/s) stuck 0 parked 1 waiting 5")

	x.backlogs, x.destinations[0].Parked = nil, 0
	x.sample(nine.Add(time.Hour)) // No server has run in between.
	later := nine.Add(2 * time.Hour)
	x.expect(busy, "from=-7d", later, "09:00 in 360 (0.1/s) out 720 (0.2/s) stuck 0 parked 0 waiting 0")
	x.expect(health.Server, "from=-7d", later, "09:00 in 720 (0.2/s) out 720 (0.2/s) stuck 0 parked 0 waiting 0")
	x.expect(quiet, "", later, "09:00 in 0 (0/s) out 0 (0/s) stuck 0 parked 0 waiting 0",
		"09:01 in 360 (6/s) out 0 (0/s) stuck 0 parked 0 waiting 0", "09:59 in 0 (0/s) out 0 (0/s) stuck 0 parked 0 waiting 0")
}

func TestServersThatSampleAtOnceCountEachEventOnce(t *testing.T) {
	x := install(t)
	for minute := range 6 {
		var servers sync.WaitGroup
		for range 4 {
			servers.Go(func() {
				x.ingest(busy.Log, 150)
				x.sample(nine.Add(time.Duration(minute+1) * time.Minute))
			})
		}
		servers.Wait()
	}
	x.sample(nine.Add(time.Hour))
	x.expect(busy, "interval=hour", nine.Add(2*time.Hour), "09:00 in 3600 (1/s) out 0 (0/s) stuck 0 parked 0 waiting 0")
	if n := x.samples.Load(); n != 7 {
		t.Errorf("7 minutes were measured %d times", n)
	}
}

func TestOldIntervalsAreDropped(t *testing.T) {
	x := install(t)
	for _, day := range []int{0, 100, 495, 500} {
		x.ingest(busy.Log, 1)
		x.sample(nine.AddDate(0, 0, day).Add(time.Minute))
	}
	var kept string
	err := x.Store.Pool().QueryRow(t.Context(), `SELECT count(*) FILTER (WHERE seconds = 60) || ' minutes, ' ||
		count(*) FILTER (WHERE seconds = 3600) || ' hours' FROM health WHERE log = $1`, busy.Log).Scan(&kept)
	if kept != "2 minutes, 3 hours" || err != nil {
		t.Errorf("it keeps %s: %v", kept, err)
	}
}
