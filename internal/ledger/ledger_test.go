package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	tt "github.com/auditapi/auditapi/internal/tenanttest"
	"github.com/auditapi/auditapi/internal/tree"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func start(t *testing.T) (*tt.Tenant, *Service) {
	x := tt.New(t)
	return x, &Service{Store: x.Store, Auth: x.Auth}
}

func brief(f Finding) string {
	if f.First == nil {
		return string(f.Fault)
	}
	return fmt.Sprintf("%s %d-%d", f.Fault, *f.First, *f.Last)
}

func findings(t *testing.T, s *Service, saved Saved) (found []string) {
	t.Helper()
	tt.Must(s.Verify(t.Context(), tt.Name, saved, func(f Finding) { found = append(found, brief(f)) }))(t)
	return found
}

func TestProofsHoldOnBothSidesOfABlock(t *testing.T) {
	x, s := start(t)
	events := slices.Concat(x.Add(slices.Repeat([]string{"ann"}, tree.BlockSize-1)...), x.Add("bob", "bob", "bob"))
	open := func(signed string) proof.Checkpoint {
		return tt.Must(proof.OpenCheckpoint([]byte(signed), s.Verifier(x.Admin)))(t)
	}
	sizes := []int64{1, 2, tree.BlockSize - 1, tree.BlockSize, tree.BlockSize + 1, tree.BlockSize + 2}
	for i, size := range sizes {
		earlier := open(tt.Must(s.ReadCheckpoint(t.Context(), x.Admin, scope.Evidence{Log: scope.EventsLog, AsOf: &size}))(t))
		for _, later := range sizes[i:] {
			asked := scope.Evidence{Log: scope.EventsLog, AsOf: &later, OldSize: size}
			extends := tt.Must(s.ProveConsistency(t.Context(), x.Admin, asked))(t)
			includes := tt.Must(s.ProveInclusion(t.Context(), x.Admin, events[size-1].ID, asked))(t)
			if err := errors.Join(extends.Check(earlier, open(extends.Checkpoint)), includes.Check(open(includes.Checkpoint))); err != nil {
				t.Errorf("seq %d under %d: %v", size, later, err)
			}
		}
	}
	_, err := s.ProveInclusion(t.Context(), x.Admin, events[2].ID, scope.Evidence{Log: scope.EventsLog, AsOf: &sizes[1]})
	tt.Refused(t, "an event after its checkpoint", err, problem.InvalidParameter)
	_, err = s.ProveConsistency(t.Context(), x.Admin, scope.Evidence{Log: scope.EventsLog, OldSize: 1000})
	tt.Refused(t, "an old size beyond the head", err, problem.LogRewound)
}

func TestVerifyNamesWhatWasChanged(t *testing.T) {
	for name, c := range map[string]struct{ sql, want string }{
		"nothing":        {`SELECT $1::integer`, "[]"},
		"a lost segment": {`DELETE FROM segments WHERE log = $1 AND first_seq = 3`, "[removed 3-4]"},
		"a changed byte": {`UPDATE chunks SET data = set_byte(data, 0, get_byte(data, 0) # 1)
			WHERE log = $1 AND blob = (SELECT id FROM segments WHERE log = $1 AND first_seq = 3)`, "[altered 3-4]"},
		"a commit's root": {`UPDATE commits SET root = sha256(root) WHERE log = $1 AND last_seq = 2`, "[tree 2-2]"},
		"a claimed purge": {`UPDATE logs SET purges = 1 WHERE id = $1`, "[state]"},
	} {
		t.Run(name, func(t *testing.T) {
			x, s := start(t)
			for range 3 {
				x.Add("ann", "bob")
			}
			x.Exec(c.sql)
			// A store that has not cached the log, as the command has.
			s.Store = tt.Must(store.Open(t.Context(), x.URL))(t)
			defer s.Store.Close()
			tt.Same(t, "findings", findings(t, s, nil), c.want)
		})
	}
}

func TestNothingIsSignedOnceTheSealIsBroken(t *testing.T) {
	x, s := start(t)
	x.Add("ann")
	x.Exec(`UPDATE logs SET seal = '' WHERE id = $1`)
	if signed, err := s.Checkpoint(t.Context(), x.Admin, x.Admin.EventsLog(), store.AtHead); !errors.Is(err, tree.ErrTampered) {
		t.Errorf("got %q and %v", signed, err)
	}
	tt.Same(t, "findings", findings(t, s, nil), "[unsealed]")
}

func TestSavedCheckpointsShowAnotherHistory(t *testing.T) {
	x, s := start(t)
	x.Add("ann", "bob")
	saved := Saved{}
	tt.Check(t, s.Renew(t.Context(), saved, ""))
	saved = tt.Must(ParseSaved(saved.Bytes()))(t)
	x.Add("ann")
	tt.Same(t, "a log that has only grown", findings(t, s, saved), "[]")

	signed := saved[tt.Name][0]
	c := tt.Must(proof.ParseCheckpoint(signed))(t)
	longer, other := c, c
	longer.Size, other.Root = 5, proof.Hash{1}
	for want, checkpoint := range map[string][]byte{
		"[removed 4-5]": tt.Must(longer.Sign(s.Signer(x.Admin)))(t),
		"[altered 1-2]": tt.Must(other.Sign(s.Signer(x.Admin)))(t),
		"[altered]":     bytes.Replace(signed, []byte("\n2\n"), []byte("\n3\n"), 1),
	} {
		tt.Same(t, "findings", findings(t, s, Saved{tt.Name: {checkpoint}}), want)
	}
}
