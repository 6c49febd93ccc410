package report

import (
	"bytes"
	"io"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/manifest"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/problem"
	tt "github.com/auditapi/auditapi/internal/tenanttest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type fixture struct {
	*tt.Tenant
	reports *Service
	t       *testing.T
}

func start(t *testing.T) fixture {
	x := tt.New(t)
	return fixture{x, &Service{
		Store: x.Store, Auth: x.Auth, Ledger: &ledger.Service{Store: x.Store, Auth: x.Auth}, Log: slog.New(slog.DiscardHandler),
		Config: Config{Lease: time.Hour}, // so that none ends, however slow the machine
	}, t}
}

// of orders one field of an actor's events.
func of(actor, field string) Order {
	scope := url.Values{"actor_id": {actor}, "sort": {"seq"}}
	return Order{Request: Request{Resource: Events, Scope: scope, Fields: []string{field}, Format: "ndjson"}, Keep: time.Hour}
}

func (f fixture) create(o Order) uuid.UUID {
	f.t.Helper()
	return tt.Must(f.reports.Create(f.t.Context(), f.Admin, o))(f.t).ID
}

// work finishes every run.
func (f fixture) work() {
	f.t.Helper()
	for tt.Must(f.reports.step(f.t.Context()))(f.t) {
	}
}

func (f fixture) file(id uuid.UUID) ([]byte, error) {
	result, err := f.reports.Result(f.t.Context(), f.Admin, id)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(result.Open(f.t.Context(), new(error)))
}

func TestARunAndAnExportMakeTheSameSignedFileOfTheirSnapshot(t *testing.T) {
	f, order := start(t), of("ann", "actor.name")
	f.Add("ann", "bob", "ann")
	id := f.create(order)
	step := tt.Must(f.reports.Export(t.Context(), f.Admin, order.Request))(t)
	f.Add("ann")
	_, err := f.file(id)
	tt.Refused(t, "the result of a queued run", err, problem.NotReady)

	f.work()
	file := tt.Must(f.file(id))(t)
	if rows := strings.Fields(string(file)); len(rows) != 2 || !strings.Contains(rows[0], "name-1") || !strings.Contains(rows[1], "name-3") {
		t.Errorf("the file is\n%s", file)
	}
	exported := step.Data
	for step.Manifest == nil {
		step = tt.Must(f.reports.ExportMore(t.Context(), f.Admin, step.Cursor, nil))(t)
		exported = append(exported, step.Data...)
	}
	tt.Same(t, "the export", string(exported), string(file))

	digest := manifest.NewDigest()
	tt.Must(digest.Write(file))(t)
	for _, text := range [][]byte{step.Manifest, tt.Must(f.reports.Manifest(t.Context(), f.Admin, id))(t)} {
		m := tt.Must(manifest.Open(text, f.reports.Ledger.PublicKey(f.Admin)))(t)
		if err := m.Check(digest); err != nil || m.Count != 2 || m.AsOf != 3 {
			t.Errorf("%v in %s", err, text)
		}
	}
}

func TestAnIdempotencyKeyNamesOneRequestOfOneKey(t *testing.T) {
	f, order, other := start(t), of("ann", "actor.id"), of("bob", "actor.id")
	order.IdempotencyKey, other.IdempotencyKey = "k", "k"
	id := f.create(order)
	tt.Same(t, "the same request", f.create(order), id.String())
	_, err := f.reports.Create(t.Context(), f.Admin, other)
	tt.Refused(t, "another request", err, problem.Conflict)
	if run := tt.Must(f.reports.Create(t.Context(), f.Key(nil, auth.Read, auth.Export), order))(t); run.ID == id {
		t.Error("another key got the same run")
	}
}

func TestPurgesWaitUntilRunsHaveEnded(t *testing.T) {
	f := start(t)
	expect := func(when, want string) {
		t.Helper()
		tt.Check(t, f.Store.Transact(t.Context(), func(tx pgx.Tx) error {
			waits, err := f.reports.Unfinished(t.Context(), tx, f.Admin.EventsLog())
			tt.Same(t, when, waits, want)
			return err
		}))
	}
	canceled, finished := f.create(of("ann", "actor.id")), f.create(of("bob", "actor.id"))
	tt.Must(f.reports.Cancel(t.Context(), f.Admin, canceled))(t)
	expect("with a run queued", "true")
	f.work()
	expect("with none", "false")
	_, err := f.reports.Cancel(t.Context(), f.Admin, finished)
	tt.Refused(t, "canceling too late", err, problem.Conflict)
}

func TestForgetDestroysJustTheResultsThatHaveAnErasedValue(t *testing.T) {
	f := start(t)
	earlier := f.create(of("ann", "actor.name"))
	erased := f.Add("ann", "bob")[0]
	erased.Seq = 1
	exposed, standard, others := f.create(of("ann", "actor.name")), f.create(of("ann", "actor.id")), f.create(of("bob", "actor.name"))
	f.work()
	unfinished := f.create(of("ann", "actor.name"))
	tt.Check(t, f.Store.Transact(t.Context(), func(tx pgx.Tx) error {
		n, err := f.reports.Forget(t.Context(), tx, f.Admin, []event.Event{erased})
		tt.Same(t, "runs destroyed or restarted", n, "2")
		return err
	}))
	f.work()
	_, err := f.file(exposed)
	tt.Refused(t, "the result with the value", err, problem.Expired)
	for _, id := range []uuid.UUID{earlier, standard, others, unfinished} {
		tt.Must(f.file(id))(t)
	}
}

func TestAResultIsServedOnlyUnchangedAndUntilItExpires(t *testing.T) {
	f := start(t)
	f.Add("ann")
	id := f.create(of("ann", "actor.name"))
	f.work()
	_, err := f.reports.Result(t.Context(), f.Key(nil, auth.Read, auth.Export), id)
	tt.Refused(t, "a key without restricted", err, problem.Forbidden)

	f.Exec(`UPDATE report_pieces SET data = set_byte(data, 20, get_byte(data, 20) # 1) WHERE log = $1`)
	if file, err := f.file(id); err == nil || len(file) > 0 {
		t.Errorf("a changed result gives %q and %v", file, err)
	}

	f.Exec(`UPDATE report_runs SET expires_at = now() WHERE log = $1`)
	_, err = f.file(id)
	tt.Refused(t, "an expired result", err, problem.Expired)
	tt.Must(f.reports.expire(t.Context()))(t)
	var pieces int
	tt.Check(t, f.Store.Pool().QueryRow(t.Context(), `SELECT count(*) FROM report_pieces`).Scan(&pieces))
	tt.Same(t, "pieces left", pieces, "0")
}

func TestAnExtractFinishesOnlyWithAllItsRowsAndIndexes(t *testing.T) {
	first, second := []byte("first"), []byte("second")
	for name, c := range map[string]struct {
		end     place
		indexes [][]byte
		code    problem.Code
	}{
		"whole":           {place{Rows: 2, Walked: true}, [][]byte{first, second}, ""},
		"a row short":     {place{Rows: 1, Walked: true}, [][]byte{first, second}, problem.IncompleteRead},
		"a row over":      {place{Rows: 3, Walked: true}, [][]byte{first, second}, problem.IncompleteRead},
		"still walking":   {place{Rows: 2}, [][]byte{first, second}, problem.IncompleteRead},
		"an index short":  {place{Rows: 2, Walked: true}, [][]byte{first}, problem.InvalidBody},
		"indexes swapped": {place{Rows: 2, Walked: true}, [][]byte{second, first}, problem.InvalidBody},
	} {
		x, digest := &extract{Request: of("ann", "actor.id").Request, Total: 2}, manifest.NewDigest()
		for _, index := range [][]byte{first, second} {
			next := piece{end: c.end}
			next.Data, next.Index = bytes.Repeat(index, 20), index
			tt.Check(t, x.absorb(next))
			tt.Must(digest.Write(next.Data))(t)
		}
		_, err := x.finish(c.indexes)
		tt.Refused(t, name, err, c.code)
		_, sum := digest.Sum()
		tt.Same(t, name, tt.Must(x.sum())(t), sum)
	}
}
