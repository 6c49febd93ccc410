package erasure

import (
	"errors"
	"testing"
	"time"
)

func TestAnErasureThatWaitsIsTriedLessAndLessOften(t *testing.T) {
	paused, stuck, began, tries := setbacks{}, []*Erasure{{WaitingFor: "a file"}}, time.Now(), 0
	now, last := began, began
	for ; now.Sub(began) < 24*time.Hour; now = now.Add(time.Second) {
		if !paused.holds(1, stuck, now) {
			paused.note(1, errors.New("it is locked"), now)
			tries, last = tries+1, now
		} else if now.Sub(last) > maxPause {
			t.Fatalf("no try since %v", last.Sub(began))
		}
	}
	if tries > 200 {
		t.Errorf("%d tries in a day", tries)
	}
	if paused.holds(1, append(stuck, &Erasure{}), last) || paused.holds(2, stuck, last) {
		t.Error("a new erasure, or another tenant's, has to wait")
	}
}
