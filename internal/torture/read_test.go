//go:build unix

package torture

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

var sorts = []client.Sort{client.Newest, client.Oldest, client.Seq}

// someScope returns a scope with a few filters, perhaps a range, and perhaps an earlier snapshot.
func (u *user) someScope() client.Scope {
	some := func(prefix string, of int) []string {
		return []string{name(prefix, u.IntN(of)), name(prefix, u.IntN(of))}[u.IntN(2):]
	}
	s := client.Scope{RetainedOnly: !u.oneIn(4), ActivityGroup: pick(u, nil, nil, []string{kept}, []string{brief}, []string{ordinary, kept})}
	for range u.IntN(3) {
		pick(u,
			func() { s.ActivityType = some("t", types) },
			func() { s.Outcome = []string{"failure"} },
			func() { s.EntityID = some("e", 12) },
			func() { s.ActorID = some("u", actors) },
			func() { s.CorrelationID = some("f", flows) },
			func() { s.Metadata = map[string][]string{"region": some("r", regions)} },
		)()
	}
	if u.oneIn(3) {
		s.From = u.instant()
	}
	if to := u.instant(); u.oneIn(3) && to.After(s.From) {
		s.To = to
	}
	if u.oneIn(5) {
		s.AsOf = new(max(0, u.begin(s, "", false).head-u.Int64N(1000)))
	}
	return s
}

var errInterrupted = errors.New("the walker was interrupted")

// gather walks slowly, so that faults come in between, and now and then starts again from a stored position.
// It returns what it has got even beside an error.
func gather[T any](u *user, read client.CompletenessRead[T]) (items []T, receipt client.Receipt, err error) {
	var saved []byte
	for {
		var from client.Position
		if err := from.UnmarshalText(saved); err != nil {
			return items, receipt, err
		}
		receipt, err = read.Batches(u.ctx, from, func(page []T, next client.Position) (err error) {
			items = append(items, page...)
			u.rest(20*time.Millisecond + time.Duration(len(page))*time.Millisecond/2)
			if saved, err = next.MarshalText(); err == nil && u.oneIn(6) {
				return errInterrupted
			}
			return err
		})
		if !errors.Is(err, errInterrupted) {
			return items, receipt, err
		}
		u.seen.add("walks resumed", 1)
	}
}

// pageSize lets a walk of a small log have many pages, and one of a large log end.
func (u *user) pageSize(rd reading) client.ReadOption {
	return client.WithPageSize(min(200, 1+u.IntN(20)+int(rd.head)/(10+u.IntN(100))))
}

func (u *user) walk() error {
	u.rest(300 * time.Millisecond)
	return u.walkEvents(u.begin(u.someScope(), pick(u, sorts...), u.oneIn(2)))
}

func (u *user) walkEvents(rd reading) error {
	m := u.model
	items, receipt, err := gather(u, u.Events(rd.scope, append(rd.options(), u.pageSize(rd))...))
	if err != nil {
		err = u.excuse(rd, err)
	} else {
		err = u.judge(rd, receipt, func(want []*record) error { return m.sameEvents(rd, items, want) })
		u.seen.add("walks by "+string(rd.sort), 1)
		u.seen.add("events walked", len(items))
	}
	if err == nil && rd.restricted {
		ids := make([]uuid.UUID, len(items))
		for i := range items {
			ids[i] = items[i].ID
		}
		m.locked(func() { err = m.onRecord(rd, ids...) })
	}
	return err
}

// readEverything is the last word on a round: every event that was sent is there, unless a purge has taken it.
func (u *user) readEverything() error {
	err := u.call(http.MethodPost, "/v1/holds", `{"scope":{},"reason":"so that no purge ends the last walks"}`, nil)
	err = cmp.Or(err, u.model.catchUp(u.ctx))
	for _, sort := range sorts {
		err = cmp.Or(err, u.walkEvents(u.begin(client.Scope{RetainedOnly: true}, sort, true)))
	}
	if m := u.model; err == nil && len(m.log) != len(m.sent) {
		err = fmt.Errorf("%d events were sent, and the log has had %d", len(m.sent), len(m.log))
	}
	return err
}

func (u *user) walkEntities() error {
	u.rest(600 * time.Millisecond)
	rd := u.begin(u.someScope(), pick(u, sorts...), false)
	got, receipt, err := gather(u, u.Entities(rd.scope, client.WithSort(rd.sort), client.WithFields("event_count"), client.WithPageSize(5+u.IntN(60))))
	if err != nil {
		return u.excuse(rd, err)
	}
	u.seen.add("walks of entities", 1)
	return u.judge(rd, receipt, func(want []*record) error {
		counts := map[string]int64{}
		firsts := slices.DeleteFunc(slices.Clone(want), func(r *record) bool { counts[r.Entity.ID]++; return counts[r.Entity.ID] > 1 })
		if len(got) != len(firsts) {
			return fmt.Errorf("it has %d entities, want %d", len(got), len(firsts))
		}
		for i, r := range firsts {
			if e := got[i]; e.ID != r.Entity.ID || e.SortKey.Seq != r.Seq || e.EventCount != counts[e.ID] {
				return fmt.Errorf("entity %d is %+v, want %s at seq %d with %d events", i, e, r.Entity.ID, r.Seq, counts[r.Entity.ID])
			}
		}
		return nil
	})
}

func (u *user) count() error {
	u.rest(300 * time.Millisecond)
	return u.countEvents(u.someScope())
}

func (u *user) countEvents(scope client.Scope) error {
	rd := u.begin(scope, client.Seq, false)
	receipt, err := u.Events(scope).Snapshot(u.ctx)
	if err != nil {
		return u.excuse(rd, err)
	}
	u.seen.add("counts", 1)
	return u.judge(rd, receipt, nil)
}

// readPinned has a key for one actor. A scope that has more must be refused, and not cut down to the pin.
func (u *user) readPinned() error {
	u.rest(2 * time.Second)
	scope := u.someScope()
	scope.ActorID = pick(u, nil, []string{name("u", 0), name("u", 1)})
	if _, err := u.Events(scope).Count(u.ctx); !errors.Is(err, client.ErrForbidden) {
		return errors.Join(fmt.Errorf("%+v leaves the key's pin, and is not refused", scope), err)
	}
	scope.ActorID = []string{name("u", 0)}
	return u.countEvents(scope)
}
