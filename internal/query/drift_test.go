package query

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// changingLog has events that each take one of some entities a step further, in another spelling than the last one
// left. Every seventh starts from the wrong value. Timestamps come as at gives them.
func changingLog(entities int, at func(i int) int) plainLog {
	return newPlainLog(12, 400, func(i int, e *event.Event) {
		step := i / entities
		e.Timestamp = event.Micros(at(i))
		e.Values[event.EntityID] = fmt.Append(nil, "entity-", i%entities)
		e.Values[event.EntityBefore] = fmt.Appendf(nil, `{"n":%d.0,"odd":%t}`, step, i%7 == 0)
		e.Values[event.EntityAfter] = fmt.Appendf(nil, `{"odd":false,"n":%d}`, step+1)
		if e.Salt = make([]byte, event.SaltSize); i%5 == 0 {
			e.Values[event.Outcome] = []byte("failure")
		}
	})
}

func TestDriftsAndChangesAreTheSameInManyPasses(t *testing.T) {
	const entities = 480
	for name, at := range map[string]func(int) int{
		"in order": func(i int) int { return i }, "at one time": func(int) int { return 0 }, "shuffled": func(i int) int { return i * 1009 % 4801 },
	} {
		t.Run(name, func(t *testing.T) {
			l := changingLog(entities, at)
			list := &List{Log: l.Log, InScope: Everything.Between(600, 4700), Subjects: scope.Subjects{Drifted: true}}
			ask := func() ([]Listed, any) {
				return walkRankings(t, list, keyset.NewestFirst, 400), must(l.SumChanges(t.Context(), list.InScope, 700))
			}
			wantDrifts, wantChanges := ask()
			drifts := int64(0)
			for _, entity := range wantDrifts {
				drifts += entity.Drift.Count
			}
			if want := int64(4699/7 - 599/7); name != "shuffled" && drifts != want {
				t.Errorf("%d events have drifted, want %d", drifts, want)
			}

			withLittleMemory(t)
			setFor(t, &maxKept, 100)
			setFor(t, &maxReplayed, 250)
			if drifts, changes := ask(); !reflect.DeepEqual(drifts, wantDrifts) || !reflect.DeepEqual(changes, wantChanges) {
				t.Errorf("with little memory there are %d drifts and the changes %+v, want %d and %+v", len(drifts), changes, len(wantDrifts), wantChanges)
			}
		})
	}
}

func TestOneEntityWithTooManyChangesIsRefusedButItsDriftsAreFound(t *testing.T) {
	withLittleMemory(t)
	setFor(t, &maxReplayed, 250)
	l := changingLog(1, func(i int) int { return i })
	if _, err := l.SumChanges(t.Context(), Everything, 1); !errors.Is(err, errTooManyChanges) {
		t.Errorf("its changes gave %v", err)
	}
	list := &List{Log: l.Log, InScope: Everything, Subjects: scope.Subjects{Drifted: true}}
	if got := walkRankings(t, list, keyset.BySeq, 5); len(got) != 1 || got[0].Drift.Count != 4799/7 || got[0].Key.Seq != 8 {
		t.Errorf("got %+v", got)
	}
}
