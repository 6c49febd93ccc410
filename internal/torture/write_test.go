//go:build unix

package torture

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/client"
)

// secret is in every restricted value, and in no other.
const secret = "classified"

// How many values the fields have.
const (
	entities = 300
	actors   = 40
	flows    = 100
	types    = 6
	regions  = 3
)

func name(prefix string, n int) string { return prefix + "-" + strconv.Itoa(n) }

// instant returns a time that is mostly now, and otherwise tied with others, late, or from a wrong clock.
func (u *user) instant() time.Time {
	now := time.Now().UTC().Truncate(time.Microsecond)
	within := func(d time.Duration) time.Duration {
		return time.Duration(u.Int64N(int64(d))).Truncate(time.Microsecond)
	}
	return pick(u, now, now, now, now, now.Truncate(time.Second), now.Truncate(time.Hour),
		now.Add(-within(time.Minute)), now.Add(-within(3*time.Hour)), now.Add(-within(70*24*time.Hour)),
		pick(u, time.Unix(1, 0).UTC(), time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)).Add(within(time.Hour)))
}

func (u *user) invent(era int) client.Event {
	e := client.Event{
		Timestamp: u.instant(), ActivityType: name("t", u.IntN(types)), ActivityGroup: pick(u, brief, brief, ordinary, kept),
		Outcome:    pick(u, "success", "success", "failure"),
		ParentFlow: client.Flow{CorrelationID: name("f", u.IntN(flows))},
		Entity:     client.Entity{Type: "Car", ID: pick(u, heldEntity, name("e", u.IntN(10)), name("e", u.IntN(entities)))},
		Actor:      client.Actor{ID: name("u", u.IntN(actors)), Name: name(secret, u.Int())},
		Context:    fmt.Appendf(nil, `{"n":%d}`, u.Uint64()),
		Metadata:   map[string]string{"era": strconv.Itoa(era), "region": name("r", u.IntN(regions))},
	}
	if e.Entity.AfterValue = fmt.Appendf(nil, `{"%s":%d}`, secret, u.Uint64()); u.oneIn(2) {
		e.Entity.ID, e.TargetFlow.CorrelationID = name("e", u.IntN(entities)), name("f", u.IntN(flows))
	}
	binary.BigEndian.PutUint64(e.ID[:], u.Uint64())
	binary.BigEndian.PutUint64(e.ID[8:], u.Uint64())
	if e.ID[6], e.ID[8] = e.ID[6]&0x0f|0x40, e.ID[8]&0x3f|0x80; u.oneIn(2) { // a UUIDv7, which holds the timestamp
		binary.BigEndian.PutUint64(e.ID[:], uint64(e.Timestamp.UnixMilli())<<16|0x7000)
	}
	return e
}

func (u *user) writeOne() error {
	u.rest(100 * time.Millisecond)
	return u.write(1)
}

func (u *user) writeBatch() error {
	u.rest(600 * time.Millisecond)
	if !u.oneIn(30) {
		return u.write(2 + u.IntN(40))
	}
	var together errgroup.Group // so that large commits contend, on one server or across the two
	for range 3 {
		twin := *u
		twin.Rand = rand.New(rand.NewPCG(u.Uint64(), 0))
		together.Go(func() error { return twin.write(200 + twin.IntN(100)) })
	}
	return together.Wait()
}

// write sends new events until they are acknowledged, and sometimes again.
func (u *user) write(n int) error {
	m, events, batch := u.model, make([]client.Event, n), make([]*record, n)
	var era int
	m.locked(func() {
		era = m.era
		m.writing[era]++
		for i := range events {
			events[i] = u.invent(era)
			batch[i] = &record{Event: events[i], era: era}
			m.sent[events[i].ID] = batch[i]
		}
	})
	defer m.locked(func() { m.writing[era]-- })

	rival := make(chan error, 1)
	if u.oneIn(8) { // as a producer does that has lost patience with one server
		go func() { rival <- u.send(events, batch, false) }()
	} else {
		close(rival)
	}
	if err := errors.Join(u.send(events, batch, false), <-rival); err != nil {
		return err
	}
	u.seen.add("events acknowledged", n)
	switch u.IntN(12) {
	case 0:
		return u.send(events, batch, true)
	case 1: // The model never hears of the new event, so it must not be stored.
		events[0].ActivityType = "changed"
		if _, err := u.Append(u.ctx, u.invent(era), events[0]); !errors.Is(err, client.ErrConflict) {
			return errors.Join(fmt.Errorf("event %v with another value is no conflict", events[0].ID), err)
		}
		u.seen.add("batches refused for a conflict", 1)
	}
	return nil
}

func (u *user) send(events []client.Event, batch []*record, stored bool) error {
	got, err := u.Append(u.ctx, events...)
	if err != nil {
		return fmt.Errorf("append: %w", err)
	}
	whole := got.Duplicates == len(events) && got.Accepted == 0 || !stored && got.Accepted == len(events) && got.Duplicates == 0
	if !whole || !slices.EqualFunc(got.IDs, events, func(id uuid.UUID, e client.Event) bool { return id == e.ID }) {
		return fmt.Errorf("%d events, stored before: %t, were acknowledged with %+v", len(events), stored, got)
	}
	u.seen.add("events acknowledged as duplicates", got.Duplicates)
	m := u.model
	m.locked(func() {
		m.unchecked, m.head = append(m.unchecked, acknowledgement{batch, got.AsOf}), max(m.head, got.AsOf)
	})
	return nil
}
