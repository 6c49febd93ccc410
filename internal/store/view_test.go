package store

import (
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// The tally job does not lock the log, so a writer may add words between its reads of the log and of them.
func TestLaterWordsAreNotTakenForDamage(t *testing.T) {
	s := newStore(t)
	log := newLog(t, s, 1)
	store(t, s, log, []event.Event{newEventAt(time.Now(), "first", "word")})
	seen, _ := s.dictionaries.GetIfPresent(log)
	store(t, s, log, []event.Event{newEventAt(time.Now(), "later", "word")})
	check(t, s.transact(t.Context(), s.writes, log, func(v *view) error {
		v.flushed, v.words = true, seen.version()
		return v.completeDictionary(t.Context(), newDictionary())
	}))
}
