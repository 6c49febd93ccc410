//go:build unix

package torture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/auditapi/auditapi/client"
)

// A reading is a read, and what was certain when it began.
type reading struct {
	scope      client.Scope
	sort       client.Sort
	restricted bool

	keyID           string
	began           time.Time
	head, systemSeq int64
	purges          int
}

func (u *user) begin(scope client.Scope, sort client.Sort, restricted bool) reading {
	m := u.model
	m.mu.Lock()
	defer m.mu.Unlock()
	return reading{scope, sort, restricted, keyID(u.key), time.Now(), max(m.head, int64(len(m.log))), m.systemSeq, m.purges}
}

func (rd reading) options() []client.ReadOption {
	fields := []string{"standard"}
	if rd.restricted {
		fields = append(fields, "restricted")
	}
	return []client.ReadOption{client.WithSort(rd.sort), client.WithFields(fields...)}
}

func (rd reading) String() string {
	query, _ := client.Extract{Scope: rd.scope, Options: rd.options()}.Parameters()
	return fmt.Sprintf("the read of %s, begun at seq %d after %d purges", query.Encode(), rd.head, rd.purges)
}

func (rd reading) selects(r *record) bool {
	s := &rd.scope
	among := func(filter []string, value string) bool { return filter == nil || slices.Contains(filter, value) }
	return r.Seq > s.AfterSeq && (s.From.IsZero() || !r.Timestamp.Before(s.From)) && (s.To.IsZero() || r.Timestamp.Before(s.To)) &&
		among(s.ActivityGroup, r.ActivityGroup) && among(s.ActivityType, r.ActivityType) && among(s.Outcome, r.Outcome) &&
		among(s.EntityID, r.Entity.ID) && among(s.ActorID, r.Actor.ID) && among(s.Metadata["region"], r.Metadata["region"]) &&
		(among(s.CorrelationID, r.ParentFlow.CorrelationID) || among(s.CorrelationID, r.TargetFlow.CorrelationID))
}

// missesIfPurged reports whether a read must own up to the purge of an event of its scope. One that has no end and
// follows no seq need not, if the event's time is yet to come.
func (rd reading) missesIfPurged(r *record) bool {
	return !rd.scope.To.IsZero() || rd.scope.AfterSeq > 0 || !r.Timestamp.After(time.Now())
}

func (rd reading) order(a, b *record) int {
	switch rd.sort {
	case client.Seq:
		return cmp.Compare(a.Seq, b.Seq)
	case client.Newest:
		a, b = b, a
	}
	return cmp.Or(a.Timestamp.Compare(b.Timestamp), bytes.Compare(a.ID[:], b.ID[:]))
}

// judge fails unless a read has given the events of its scope as they were at one moment while it ran, and
// has said so if a purge had taken any. same compares its answer with the events of such a moment, in order.
func (u *user) judge(rd reading, got client.Receipt, same func(want []*record) error) error {
	m := u.model
	if err := m.catchUp(u.ctx); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if got.AsOf > int64(len(m.log)) || rd.scope.AsOf == nil && got.AsOf < rd.head || rd.scope.AsOf != nil && got.AsOf != *rd.scope.AsOf {
		return fmt.Errorf("%+v has as_of=%d, and the log's head is now %d", rd, got.AsOf, len(m.log))
	}
	var want []*record
	for _, r := range m.log[:got.AsOf] {
		if rd.selects(r) {
			want = append(want, r)
		}
	}
	slices.SortFunc(want, rd.order)
	var faults error
	for purges, lost := rd.purges, 0; purges <= m.purges; purges++ {
		want = slices.DeleteFunc(want, func(r *record) bool {
			gone := r.purge != 0 && r.purge <= purges
			if gone && rd.missesIfPurged(r) {
				lost++
			}
			return gone
		})
		var err error
		switch {
		case got.Count != int64(len(want)) && same == nil:
			err = fmt.Errorf("the total is %d, want %d", got.Count, len(want))
		case lost > 0 && !got.Purged:
			err = fmt.Errorf("it does not say that %d events have been purged", lost)
		case same != nil:
			err = same(want)
		}
		if err == nil {
			return nil
		}
		faults = errors.Join(faults, fmt.Errorf("after %d purges: %w", purges, err))
	}
	return fmt.Errorf("%+v\ngave %+v, which is wrong\n%w", rd, got, faults)
}

func (m *model) sameEvents(rd reading, got []client.Event, want []*record) error {
	for i := range min(len(got), len(want)) {
		if err := m.compare(got[i], want[i], rd); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("it has %d events, want %d", len(got), len(want))
	}
	return nil
}

// compare fails unless an event is as it was sent, with restricted values only if they were asked for and no
// erasure has taken them.
func (m *model) compare(got client.Event, r *record, rd reading) error {
	want := r.Event
	if got.ID != want.ID {
		return fmt.Errorf("got seq %d, want seq %d", got.Seq, want.Seq)
	}
	erased := rd.restricted && got.Erased != nil
	switch {
	case erased && (m.held(r) || m.erasures[r.Actor.ID] < r.Seq):
		return fmt.Errorf("seq %d is erased, though it is held or no erasure of it is on record", r.Seq)
	case erased:
		slices.Sort(got.Erased)
		want.Erased = []string{"actor.name", "entity.after_value"}
		m.seen.add("erased events read", 1)
	case rd.restricted && !r.erasedBy.IsZero() && r.erasedBy.Before(rd.began):
		return fmt.Errorf("seq %d has its restricted values after their erasure", r.Seq)
	}
	if erased || !rd.restricted {
		want.Actor.Name, want.Entity.AfterValue = "", nil
	}
	if got.Timestamp, got.ReceivedAt, want.ReceivedAt = got.Timestamp.UTC(), got.ReceivedAt.UTC(), want.ReceivedAt.UTC(); !reflect.DeepEqual(got, want) {
		return fmt.Errorf("got  %+v\nwant %+v", got, want)
	}
	return nil
}

// excuse returns nil if a read has failed loudly because of a purge that could have touched its scope.
func (u *user) excuse(rd reading, failure error) error {
	if !errors.Is(failure, client.ErrPurged) || slices.Equal(rd.scope.ActivityGroup, []string{kept}) {
		return fmt.Errorf("%+v: %w", rd, failure)
	}
	err := u.model.catchUp(u.ctx)
	if now := u.begin(rd.scope, rd.sort, false); now.purges == 0 || rd.scope.RetainedOnly && rd.scope.AsOf == nil && now.purges == rd.purges {
		return cmp.Or(err, fmt.Errorf("%+v: with no purge on record that explains it: %w", rd, failure))
	}
	u.seen.add("reads refused or ended by a purge", 1)
	return err
}
