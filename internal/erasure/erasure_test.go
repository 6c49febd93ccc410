package erasure

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/retention"
	tt "github.com/auditapi/auditapi/internal/tenanttest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var ann = Subject{ActorID: new("ann")}

type fixture struct {
	*tt.Tenant
	erasures *Service
	t        *testing.T
}

func start(t *testing.T) fixture {
	x, log := tt.New(t), slog.New(slog.DiscardHandler)
	signer := &ledger.Service{Store: x.Store, Auth: x.Auth}
	s := &Service{Store: x.Store, Auth: x.Auth}
	s.Archive = &archive.Service{Store: x.Store, Auth: x.Auth, Ledger: signer}
	s.Reports = &report.Service{Store: x.Store, Auth: x.Auth, Ledger: signer, Log: log}
	s.Retention = &retention.Service{Store: x.Store, Auth: x.Auth, Archive: s.Archive, Reports: s.Reports, Log: log}
	return fixture{x, s, t}
}

// finish does the background work, and returns how an erasure has ended.
func (f fixture) finish(id uuid.UUID) Erasure {
	f.t.Helper()
	for step := f.erasures.Jobs()[0].Step; tt.Must(step(f.t.Context()))(f.t); {
	}
	x := tt.Must(f.erasures.Get(f.t.Context(), f.Admin, id))(f.t)
	tt.Same(f.t, "the status", x.Status, Succeeded)
	return x
}

func (f fixture) erase(of Subject) Erasure {
	f.t.Helper()
	return f.finish(tt.Must(f.erasures.Start(f.t.Context(), f.Admin, of))(f.t).ID)
}

// names returns the restricted name of each event, or "-".
func (f fixture) names() (names []string) {
	for _, e := range f.Events(f.Admin.EventsLog()) {
		if name := e.Get("actor.name"); name.Exists() {
			names = append(names, name.Str)
		} else {
			names = append(names, "-")
		}
	}
	return names
}

func counted(c Counts) string {
	return fmt.Sprintf("%d erased, %d already, %d held", c.Erased, c.AlreadyErased, c.Held)
}

func TestAnErasureTakesWhatItsPreviewCountsAndTheLogStillVerifies(t *testing.T) {
	f := start(t)
	f.Add("ann", "bob")
	f.Add("anna", "ann")
	signer, saved := f.erasures.Reports.Ledger, ledger.Saved{}
	tt.Check(t, signer.Renew(t.Context(), saved, ""))
	for _, c := range []struct{ before, counts, after string }{
		{"[name-1 name-2 name-3 name-4]", "2 erased, 0 already, 0 held", "[- name-2 name-3 -]"},
		{"[- name-2 name-3 - name-5]", "1 erased, 2 already, 0 held", "[- name-2 name-3 - -]"},
	} {
		tt.Same(t, "the preview", counted(tt.Must(f.erasures.Preview(t.Context(), f.Admin, ann))(t).Counts), c.counts)
		tt.Same(t, "after the preview", f.names(), c.before)
		tt.Same(t, "the erasure", counted(f.erase(ann).Counts), c.counts)
		tt.Same(t, "after the erasure", f.names(), c.after)
		f.Add("ann")
	}
	tt.Same(t, "records of the end", len(f.Records("erasure_finished")), "2")
	tt.Must(signer.Verify(t.Context(), tt.Name, saved, func(finding ledger.Finding) { t.Errorf("verify finds %+v", finding) }))(t)
}

func TestAnErasureGoesOnWhenTheLastHoldOnAnEventIsReleased(t *testing.T) {
	f := start(t)
	f.Add("ann", "bob")
	var holds [2]uuid.UUID
	for i := range holds {
		holds[i] = tt.Must(f.erasures.Retention.Place(t.Context(), f.Admin, url.Values{"actor_id": {"ann"}}, "a case"))(t).ID
	}
	x := f.erase(ann)
	tt.Same(t, "held by", x.HeldBy, fmt.Sprint(map[string]int{holds[0].String(): 1, holds[1].String(): 1}))
	f.Add("ann") // after the erasure's as_of, so it stays
	for _, hold := range holds {
		tt.Same(t, "under a hold", counted(f.finish(x.ID).Counts), "0 erased, 0 already, 1 held")
		tt.Same(t, "under a hold", f.names(), "[name-1 name-2 name-3]")
		tt.Must(f.erasures.Retention.Release(t.Context(), f.Admin, hold))(t)
	}
	tt.Same(t, "with no hold", counted(f.finish(x.ID).Counts), "1 erased, 0 already, 0 held")
	tt.Same(t, "with no hold", f.names(), "[- name-2 name-3]")
}

func TestAStepThatAnotherServerHasTakenIsNotSavedTwice(t *testing.T) {
	f := start(t)
	f.Add("ann")
	id := f.erase(ann).ID
	f.Exec(`UPDATE erasures SET finished_at = NULL, place = '{}', last_seq = 0 WHERE log = $1`)
	ours := tt.Must(f.erasures.Get(t.Context(), f.Admin, id))(t)
	theirs := ours
	save := func(x *Erasure) error {
		return f.Store.Transact(t.Context(), func(tx pgx.Tx) error {
			return update(t.Context(), tx, x, func(x *Erasure) error {
				x.last++
				return nil
			})
		})
	}
	tt.Check(t, save(&theirs))
	if err := save(&ours); !errors.Is(err, errStale) {
		t.Errorf("the second gets %v", err)
	}
}

func TestOnlyAnAdministratorErasesAndOnlyOneSubject(t *testing.T) {
	f := start(t)
	f.Add("ann")
	for name, c := range map[string]struct {
		by   *auth.Principal
		of   Subject
		code problem.Code
	}{
		"no admin":       {f.Key(nil, auth.Read, auth.Restricted), ann, problem.Forbidden},
		"a pin":          {f.Key(url.Values{"actor_id": {"ann"}}, auth.Admin), ann, problem.OutsidePin},
		"nobody":         {f.Admin, Subject{}, problem.InvalidBody},
		"an empty id":    {f.Admin, Subject{ActorID: new("")}, problem.InvalidBody},
		"half an entity": {f.Admin, Subject{EntityID: new("7")}, problem.InvalidBody},
		"both":           {f.Admin, Subject{new("ann"), new("car"), new("7")}, problem.InvalidBody},
	} {
		_, err := f.erasures.Start(t.Context(), c.by, c.of)
		tt.Refused(t, name, err, c.code)
	}
	tt.Same(t, "records", len(f.Records("erasure_requested")), "0")
	tt.Same(t, "names", f.names(), "[name-1]")
}
