package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// dial sends some text to the fixture's server on a connection of its own.
func (f *fixture) dial(text string) net.Conn {
	f.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.server.URL, "http://"))
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, text) // the server may have cut it already
	return conn
}

// head returns the start of a POST with the fixture's key, up to its body.
func (f *fixture) head(target string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n",
		target, f.key, length)
}

// A read of slowRead waits in PostgreSQL from a call of blockScans until the end of the test.
const slowRead = "/v1/stats/flows"

func (f *fixture) blockScans() (awaitBlocked func(n int)) {
	f.purgeChatter()
	execute(f.t, connect(f.t, f.site.DatabaseURL), `BEGIN`, `LOCK purged_flows`) // which only the figures of flows need
	return func(n int) {
		harness.Eventually(f.t, fmt.Sprint(n, " reads are in PostgreSQL"), func() bool {
			return n == sessions(f.t, f.site, `wait_event_type = 'Lock' AND query LIKE 'SELECT%'`)
		})
	}
}

func TestHeavyScansStarveNobodyAndEndWithTheirCallers(t *testing.T) {
	t.Parallel()
	f := startWith(t, harness.Migrated(t), "--queue-timeout=100ms")
	other, awaitBlocked := f.newKey("other", everyPermission), f.blockScans()
	ctx, hangUp := context.WithCancel(t.Context())
	var scans sync.WaitGroup
	for range 8 {
		scans.Go(func() { _, _ = f.Within(ctx).Try(get(slowRead)) })
	}
	awaitBlocked(8)

	if res := f.Get(slowRead); res.Status != http.StatusTooManyRequests || res.Header.Get("Retry-After") == "" {
		t.Errorf("a ninth scan: %v", res)
	}
	f.add(f.full())
	e := f.full()
	other.append(e)
	other.event(e["id"], "id")

	hangUp()
	scans.Wait()
	awaitBlocked(0)
	f.awaitRest()
}

func TestAReadThatTakesTooLongIsStoppedInPostgreSQL(t *testing.T) {
	f := start(t)
	awaitBlocked := f.blockScans()
	res := f.site.Serve("--request-timeout=500ms").Client(t, f.key).Get(slowRead)
	if res.Status != http.StatusServiceUnavailable || !strings.Contains(string(res.Body), "stopped after 500ms") {
		t.Error(res)
	}
	awaitBlocked(0)
}

func TestSlowUploadsStarveNoOtherTenantAndNoRead(t *testing.T) {
	t.Parallel()
	f := startWith(t, harness.Migrated(t), "--queue-timeout=1h", "--stall-timeout=1h")
	for range 20 {
		f.dial(f.head("/v1/events", 32<<20) + "[")
		f.dial(f.head("/v1/events:batchGet", 100) + "{")
	}
	f.awaitMetric(`auditapi_budget_used{budget="seats"}`, 40)
	f.awaitMetric(`auditapi_budget_waiting{budget="bodies"}`, 19)
	f.newKey("other", "write").append(times(8, func(int) event { return f.sized(1<<20, "context") })...)
	f.add(f.full())
	f.agreeOnAll()
	f.server.Kill()
}

func TestAStalledTransferIsCut(t *testing.T) {
	f := start(t)
	huge := times(24, func(int) event { return f.sized(1<<20, "context") })
	f.append(huge...)
	f.serveWith("--stall-timeout=1s")

	upload := f.dial(f.head("/v1/events", 1<<20) + "[")
	ids := batchGetting(idsOf(huge)).Body
	download := f.dial(f.head("/v1/events:batchGet", len(ids)) + string(ids))
	f.awaitMetric(`auditapi_requests_total{route="POST /v1/events:batchGet",status="200"}`, 1)
	f.awaitRest()

	if answer, _ := io.ReadAll(upload); !strings.Contains(string(answer), "503") || !strings.Contains(string(answer), "too slowly") {
		t.Errorf("the upload got %s", answer)
	}
	res, err := http.ReadResponse(bufio.NewReader(download), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if n, err := io.Copy(io.Discard, res.Body); err == nil {
		t.Errorf("all %d bytes were kept for a client that had stopped reading", n)
	}
}

func TestCallersWithoutAKeyKeepOutNobody(t *testing.T) {
	t.Parallel()
	f := startWith(t, harness.Migrated(t), "--stall-timeout=1h")
	longHeader := "GET / HTTP/1.1\r\n" + strings.Join(times(12_000, func(i int) string { return fmt.Sprintf("h%d:\r\n", i) }), "")
	for i := range 2400 {
		if i%8 == 0 {
			f.dial(longHeader)
		} else {
			f.dial("GET / HT")
		}
	}
	f.add(f.full())
	f.agreeOnAll()
	if cut := f.metrics()["auditapi_connections_cut_total"]; cut < 2400-2048 {
		t.Errorf("%v connections were cut", cut)
	}

	// However many keys wait to be looked up, they take one connection, and leave the others to writes.
	db := connect(t, f.site.DatabaseURL)
	execute(t, db, `BEGIN`, `LOCK keys`)
	guesses := times(100, func(i int) net.Conn {
		return f.dial(fmt.Sprintf("GET /v1/events HTTP/1.0\r\nAuthorization: Bearer auditapi_%x_x\r\n\r\n", i))
	})
	const waiting = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%k.hash%'`
	harness.Eventually(t, "a look-up waits", func() bool { return scalar[int](t, f.site, waiting) > 0 })
	if res := f.Get("/readyz"); res.Status != http.StatusOK || scalar[int](t, f.site, waiting) > 1 {
		t.Errorf("%d look-ups are in PostgreSQL, and readiness is %v", scalar[int](t, f.site, waiting), res)
	}
	execute(t, db, `ROLLBACK`)
	if answer, _ := io.ReadAll(guesses[99]); !strings.HasPrefix(string(answer), "HTTP/1.0 401") {
		t.Errorf("a guess got %s", answer)
	}
	if peak := f.server.PeakMemory(); peak > 512<<20 {
		t.Errorf("the server took %d MiB", peak>>20)
	}
	f.server.Kill()
}

func TestConflictsWithHugeEventsAreNotAllRead(t *testing.T) {
	f := start(t)
	huge := times(20, func(int) event { return f.sized(1<<20, "context") })
	f.append(huge...)
	conflicting := times(len(huge), func(i int) event { return huge[i].with(event{"context": "0"}) })
	writes := f.together([][]event{f.events(1), conflicting, append(f.events(1), huge...), conflicting[19:]}, f.caller)

	if named := len(decode[problem](t, writes[1].Body).Errors); writes[1].Status != http.StatusConflict || named == 0 || named > 10 {
		t.Errorf("%d conflicts were named: %v", named, writes[1].Response)
	}
	if r := decode[receipt](t, writes[2].Body); r.Accepted != 1 || r.Duplicates != 20 || writes[3].Status != http.StatusConflict {
		t.Errorf("their neighbours got %v and %v", writes[2].Response, writes[3].Response)
	}
}

func TestAFlowWithEndlessStepsIsRefused(t *testing.T) {
	f := start(t)
	for batch := range 8 { // the limit is reached before the last segment
		call[receipt](f.caller, post("/v1/events", slices.Concat(times(10_000, func(i int) []byte {
			return fmt.Appendf(nil, `{"timestamp":"2002-01-01T00:00:00Z","activity_type":"%d %01000d","outcome":"failure",`+
				`"parent_flow":{"correlation_id":"f"},"entity":{"id":"e"}}`, batch, i)
		})...)))
	}
	f.refused(get("/v1/flows?fields=status"), "too_large", "activity types")
	f.refused(get("/v1/entities?unrecovered=true"), "too_large", "activity types")
	f.refused(get("/v1/stats/flows"), "invalid_parameter", "too large")
}

func TestSIGTERMLetsRequestsFinish(t *testing.T) {
	f := start(t)
	awaitWriter, release := f.holdLog()
	w := write{events: f.events(3)}
	var writer sync.WaitGroup
	writer.Go(func() { w.Response, _ = f.Try(appending(w.events...)) })
	awaitWriter()
	stopped := f.server.Interrupt()
	harness.Eventually(t, "new requests are turned away", func() bool {
		_, err := f.Try(get("/healthz"))
		return err != nil
	})
	release()
	if writer.Wait(); w.Status != http.StatusOK || !stopped() {
		t.Errorf("the write got %v, or the server failed", w.Response)
	}

	f.serveWith("--drain-delay=1h")
	f.server.Interrupt()
	f.awaitUnready("stopping")
	f.absorb([]write{w})
	f.server.Kill()
}
