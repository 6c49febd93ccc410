//go:build unix

package e2e

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var reportRows = flag.Int("report-rows", 3000, "rows of the runs whose workers are killed and frozen")

// serveBriefly replaces the fixture's server with one whose leases are short.
func (f *fixture) serveBriefly() {
	f.t.Helper()
	f.server = f.site.Serve("--report-lease", "2s")
	f.Client = f.server.Client(f.t, f.key)
}

const atBarrier = `wait_event = 'PgSleep'`

// rowsOf waits for a run, downloads it with the client, and returns how many pieces it has and a hash of its rows.
func (f *fixture) rowsOf(run reportRun) (pieces int, sum string) {
	t := f.t
	f.awaitSQL(`count(*) = 0 FROM report_runs WHERE due_at IS NOT NULL`)
	file, createErr := os.Create(t.TempDir() + "/result")
	c, err := client.New(f.server.URL, f.key)
	if err = errors.Join(err, createErr); err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	m, err := c.Download(t.Context(), uuid.MustParse(run.ID), file)
	if err != nil || m.Count != int64(*reportRows) {
		t.Fatalf("got %d rows, %v", m.Count, err)
	}
	pieces = scalar[int](t, f.site, `SELECT count(*) FROM report_pieces WHERE run = '`+run.ID+`'`)
	if m.Format != client.Parquet {
		return pieces, m.SHA256
	}
	// On a slow machine a row group may end early, so the bytes may differ.
	hash, reader, rows, read := sha256.New(), parquet.NewReader(file), make([]parquet.Row, 100), 0
	for n := 0; err == nil; read += n {
		n, err = reader.ReadRows(rows)
		for _, row := range rows[:n] {
			for _, cell := range row {
				hash.Write(append(cell.AppendBytes(nil), 0))
			}
		}
	}
	if !errors.Is(err, io.EOF) || read != *reportRows {
		t.Fatalf("read %d rows: %v", read, err)
	}
	return pieces, fmt.Sprintf("%x", hash.Sum(nil))
}

func TestARunOutlivesItsWorkers(t *testing.T) {
	f := start(t)
	// Few rows are made wide, so that they too fill many pieces.
	width := 150 << 20 / *reportRows
	for done := 0; done < *reportRows; {
		var batch []byte
		for n := 0; done < *reportRows && n < 5000 && len(batch) < 8<<20; n, done = n+1, done+1 {
			batch = fmt.Appendf(batch, `{"timestamp":%q,"activity_type":"STEP_%d","entity":{"id":"e-%d"},"context":"%s"}`+"\n",
				stamp(month(0).Add(time.Duration(done/3)*time.Second)), done%7, done, strings.Repeat("x", width))
		}
		call[receipt](f.caller, withHeader(post("/v1/events", batch), "Content-Type", "application/x-ndjson"))
	}
	f.server.Stop()
	f.serveBriefly()

	for _, format := range []string{"csv", "parquet"} {
		body := fmt.Sprintf(`{"format":%q,"scope":{"as_of":%d}}`, format, *reportRows)
		pieces, want := f.rowsOf(f.order(ordering(body)))
		f.holdRuns(0)
		run := f.order(ordering(body))
		f.append(f.plain(event{"timestamp": stamp(month(0))}))
		// reach returns when a worker is in the middle of storing the piece after so many ninths of them.
		reach := func(ninths int) {
			f.holdRuns(pieces * ninths / 9)
			f.awaitSQL(fmt.Sprintf(`count(*) = %d FROM report_pieces WHERE run = '%s'`, pieces*ninths/9, run.ID))
			f.awaitSession(atBarrier)
		}
		kill := func() {
			f.server.Kill()
			f.serveBriefly()
		}
		reach(1)
		f.refused(get(run.path("/result")), "not_ready", "running")
		kill()
		reach(2)
		kill()
		reach(3)

		// The worker is frozen in a read, so it holds no lock, and wakes to find the run further on.
		resume := f.stallReads()
		f.holdRuns(math.MaxInt32)
		f.awaitRuns("the worker waits to read", func() bool {
			return sessions(t, f.site, `wait_event = 'relation'`) > 0 && sessions(t, f.site, `backend_xid IS NOT NULL AND query NOT LIKE '%LOCK %'`) == 0
		})
		frozen := f.server
		thaw := frozen.Freeze()
		f.holdRuns(0)
		resume()
		f.serveBriefly()
		reach(7)
		thaw()
		kill()
		f.holdRuns(math.MaxInt32)

		if _, got := f.rowsOf(run); got != want || pieces < 9 {
			t.Errorf("%s in %d pieces: the rows hash to %s, and undisturbed to %s", format, pieces, got, want)
		}
		t.Logf("%s: %d rows in %d pieces hash to %s", format, *reportRows, pieces, want)
		frozen.Stop()
	}
}

func TestARunEndsWithoutAResultRatherThanShort(t *testing.T) {
	f := start(t)
	f.add(times(24, func(int) event { return f.plain(event{"context": `"` + strings.Repeat("x", 900_000) + `"`}) })...)
	f.add(f.plain(event{"raw": f.noise(20_000)}))
	f.server.Stop()
	f.serveBriefly()
	conn := connect(t, f.site.DatabaseURL)
	held := func() reportRun {
		f.holdRuns(1)
		run := f.order(ordering(`{"scope":{"sort":"seq"},"fields":["standard","raw"]}`)) // which no cache has
		f.awaitSession(atBarrier)
		return run
	}

	// The cancel waits for the piece that is being stored, and the next one is then refused.
	canceled, answered := held(), make(chan harness.Response)
	go func() {
		res, _ := f.Try(post(canceled.path(":cancel"), nil))
		answered <- res
	}()
	f.awaitSession(`wait_event_type = 'Lock' AND query LIKE '%failure = %'`)
	f.holdRuns(math.MaxInt32)
	if res := <-answered; decode[reportRun](t, res.Body).Status != "canceled" || call[reportRun](f.caller, post(canceled.path(":cancel"), nil)).Status != "canceled" {
		t.Errorf("the cancel gave %v", res)
	}

	short := held()
	f.owner().run(changing(25))
	f.holdRuns(math.MaxInt32)
	if short = f.ended(short, "failed"); short.Error.Code != "incomplete_read" {
		t.Errorf("a run that lacks a row failed with %+v", short.Error)
	}
	f.owner().run(changing(25))

	execute(t, conn, `ALTER TABLE report_pieces ADD CHECK (start < 0) NOT VALID`)
	stuck := f.ended(f.order(ordering(`{"scope":{"as_of":1}}`)), "failed")
	if stuck.Error.Code != "internal" || !strings.Contains(stuck.Error.Detail, "6 attempts") {
		t.Errorf("a run that cannot store failed with %+v", stuck.Error)
	}
	for _, run := range []reportRun{canceled, short, stuck} {
		f.refused(get(run.path("/result")), "not_ready", "no result")
	}
	if left := scalar[int](t, f.site, `SELECT count(*) FROM report_pieces`); left != 0 {
		t.Errorf("%d pieces are left", left)
	}
}
