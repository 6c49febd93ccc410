//go:build unix

package torture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

// details has what the model needs from the context of any record of the system log.
type details struct {
	IDs     []uuid.UUID `json:"ids"`
	Purge   int         `json:"purge"`
	Seqs    [][2]int64  `json:"seqs"`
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
	for _, seqs := range d.Seqs {
		if seqs[1] > int64(len(m.log)) {
			return fmt.Errorf("purge %d took seq %d, whose era is held", d.Purge, seqs[1])
		}
		for _, r := range m.log[seqs[0]-1 : seqs[1]] {
			keep, age := keeps[r.ActivityGroup], at.Sub(r.ReceivedAt)+time.Millisecond // to which both times are cut
			if r.purge != 0 || m.held(r) || keep == 0 || age < keep {
				return fmt.Errorf("purge %d took seq %d of group %s at the age of %v; held: %t, earlier purge: %d",
					d.Purge, r.Seq, r.ActivityGroup, age, m.held(r), r.purge)
			}
			r.purge = d.Purge
			m.seen.add("events purged", 1)
		}
	}
	for ; m.swept < d.Seqs[len(d.Seqs)-1][1]; m.swept++ {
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
