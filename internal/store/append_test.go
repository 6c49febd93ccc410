package store

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

func TestRequestsInOneCommitFailAlone(t *testing.T) {
	s, now := newStore(t), time.Now()
	log := newLog(t, s, 1)
	_, err := s.writes.Exec(t.Context(), `ALTER TABLE events ADD CHECK (entity = '')`)
	check(t, err)
	changed := func(e event.Event) event.Event {
		e.Values[event.ActivityID] = []byte("changed")
		return e
	}
	old, a, b, c := newEventAt(now), newEventAt(now), newEventAt(now), newEventAt(now)
	store(t, s, log, []event.Event{old})

	cases := []struct {
		events               []event.Event
		accepted, duplicates int
		conflict             bool
	}{
		{events: []event.Event{a, a, old}, accepted: 1, duplicates: 2},
		{events: []event.Event{b, changed(old)}, conflict: true},
		{events: []event.Event{changed(b), a}, accepted: 1, duplicates: 1}, // the first b was never stored
		{events: []event.Event{changed(a)}, conflict: true},
		{events: []event.Event{c, changed(c)}, conflict: true},
		{events: []event.Event{a, changed(b)}, duplicates: 2},
	}
	var group []*request
	for _, c := range cases {
		group = append(group, &request{Batch: batchOf(c.events...)})
	}
	commitTogether(t, s, log, group)
	for i, c := range cases {
		r := group[i]
		if c.conflict != (problem.CodeOf(r.err) == problem.IDConflict) ||
			!c.conflict && (r.err != nil || r.receipt.Accepted != c.accepted || r.receipt.Duplicates != c.duplicates || r.receipt.AsOf != 3) {
			t.Errorf("request %d got %+v, %v", i, r.receipt, r.err)
		}
	}

	refused, fine := &request{Batch: batchOf(newEventAt(now, "entity.id", "refused", "new", "word"))}, &request{Batch: batchOf(c)}
	commitTogether(t, s, log, []*request{refused, fine})
	if refused.err == nil || fine.err != nil {
		t.Errorf("beside a row that the database refuses (%v), a good one got %v", refused.err, fine.err)
	}

	var got []string
	turn(t, s, log, firstPage(t, url.Values{"sort": {"seq"}}), func(e *event.Event) {
		if got = append(got, e.ID.String()+string(e.Values[event.ActivityID])); e.Seq != int64(len(got)) {
			t.Errorf("event %d has seq %d", len(got), e.Seq)
		}
	})
	if want := []string{old.ID.String(), a.ID.String(), b.ID.String() + "changed", c.ID.String()}; !slices.Equal(got, want) {
		t.Errorf("stored %v, want %v", got, want)
	}
}

func commitTogether(t *testing.T, s *Store, log LogID, group []*request) {
	s.settle(t.Context(), log, group, s.commit(t.Context(), log, group, newDraft(nil)))
}
