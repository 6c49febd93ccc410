//go:build unix

package torture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

// details has what the model needs from the context of any record of the system log.
type details struct {
	IDs     []uuid.UUID `json:"ids"`
	Purge   int         `json:"purge"`
	Group   string      `json:"activity_group"`
	Events  int         `json:"events"`
	First   int64       `json:"first_seq"`
	Last    int64       `json:"last_seq"`
	Scope   url.Values  `json:"scope"`
	ActorID string      `json:"actor_id"`
	AsOf    int64       `json:"as_of"`
}

// recorded takes the next record of the system log.
func (m *model) recorded(e client.Event) (err error) {
	m.systemSeq = e.Seq
	if bytes.Contains(e.Context, []byte(secret)) {
		return fmt.Errorf("record %d has a restricted value: %s", e.Seq, e.Context)
	}
	var d details
	switch e.ActivityType {
	case "report_result_fetched":
		run, err := uuid.Parse(e.Entity.ID)
		m.disclosed[disclosure{e.Actor.ID, run}] = e.Seq
		return err
	case "restricted_read":
		err = json.Unmarshal(e.Context, &d)
		for _, id := range d.IDs {
			m.disclosed[disclosure{e.Actor.ID, id}] = e.Seq
		}
	case "hold_placed", "hold_released":
		err = json.Unmarshal(e.Context, &d)
		if era, notEra := strconv.Atoi(d.Scope.Get("metadata.era")); notEra == nil {
			m.holds[era] += map[string]int{"hold_placed": 1, "hold_released": -1}[e.ActivityType]
		}
	case "events_purged":
		if err = json.Unmarshal(e.Context, &d); err == nil {
			err = m.purged(d, e.ReceivedAt)
		}
	case "erasure_requested":
		if err = json.Unmarshal(e.Context, &d); err == nil && !m.asked[d.ActorID] {
			err = fmt.Errorf("nobody asked for the erasure %s", e.Context)
		}
		m.erasures[d.ActorID] = max(m.erasures[d.ActorID], d.AsOf)
	}
	return err
}

// purged takes the record of a purge, which must be the next, and of events that the policies let go.
func (m *model) purged(d details, at time.Time) error {
	if m.purges++; d.Purge != m.purges {
		return fmt.Errorf("purge %d is on record where %d should be", d.Purge, m.purges)
	}
	m.seen.add("purges", 1)
	if d.Last > int64(len(m.log)) {
		return fmt.Errorf("purge %d took seq %d, whose era is held", d.Purge, d.Last)
	}
	// Its events are those in its range that its policy governs, and that no hold on record kept.
	took := 0
	for _, r := range m.log[d.First-1 : d.Last] {
		if r.purge != 0 || r.ActivityGroup != cmp.Or(d.Group, ordinary) || m.holds[r.era] > 0 || r.Entity.ID == heldEntity {
			continue
		}
		keep, age := keeps[r.ActivityGroup], at.Sub(r.ReceivedAt)+time.Millisecond // to which both times are cut
		if m.held(r) || keep == 0 || age < keep {
			return fmt.Errorf("purge %d took seq %d of group %s at the age of %v; held: %t", d.Purge, r.Seq, r.ActivityGroup, age, m.held(r))
		}
		r.purge, took = d.Purge, took+1
	}
	if m.seen.add("events purged", took); took != d.Events {
		return fmt.Errorf("purge %d took %d events from seq %d to %d, where the rules let %d go", d.Purge, d.Events, d.First, d.Last, took)
	}
	for ; m.swept < d.Last; m.swept++ {
		if r := m.log[m.swept]; r.Entity.ID == heldEntity && r.ActivityGroup == brief {
			m.seen.add("events that a hold kept from a purge", 1)
		}
	}
	return nil
}

// held reports whether a hold has certainly covered r from its arrival until now.
func (m *model) held(r *record) bool { return r.era >= m.released || r.Entity.ID == heldEntity }

// onRecord fails unless the system log has said, since a read began, that its key got these restricted values.
func (m *model) onRecord(rd reading, ids ...uuid.UUID) error {
	for _, id := range ids {
		if m.disclosed[disclosure{rd.keyID, id}] <= rd.systemSeq {
			return fmt.Errorf("the restricted values of %v left a server with no record", id)
		}
	}
	m.seen.add("restricted events found on record", len(ids))
	return nil
}

// keyID returns the part of a key that the system log names it by.
func keyID(key string) string { return strings.Split(key, "_")[1] }
