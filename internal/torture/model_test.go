//go:build unix

package torture

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

// A record is an event as it was sent, and what has become of it.
type record struct {
	client.Event // with Seq and ReceivedAt once the log has shown them
	era          int
	purge        int       // the number of the purge that took it, or 0
	erasedBy     time.Time // when an erasure that must have reached it was acknowledged
}

// A model is what the log must hold. It is safe for concurrent use.
type model struct {
	witness *client.Client
	seen    *figures

	reading        sync.Mutex // one catchUp at a time, which alone uses the two receipts
	events, system client.Receipt

	mu        sync.Mutex
	sent      map[uuid.UUID]*record
	log       []*record // by seq, from 1
	unchecked []acknowledgement
	head      int64 // the highest as_of that has been acknowledged
	purges    int
	swept     int64 // the highest seq that has been purged
	systemSeq int64
	disclosed map[disclosure]int64 // the seq of its latest record in the system log
	asked     map[string]bool      // the actors whose erasure has been asked for
	erasures  map[string]int64     // the highest as_of that is on record for each of them

	era      int
	writing  map[int]int // how many writers each era has
	holds    map[int]int // how many the system log has in force on each era
	released int         // the holds of the eras below it may be gone
	free     int         // the holds of the eras below it are gone
}

type acknowledgement struct {
	batch []*record
	asOf  int64
}

// A disclosure is of the restricted values of an event, or of a report run, to a key.
type disclosure struct {
	keyID string
	of    uuid.UUID
}

func newModel(witness *client.Client, seen *figures) *model {
	return &model{
		witness: witness, seen: seen, sent: map[uuid.UUID]*record{}, disclosed: map[disclosure]int64{},
		asked: map[string]bool{}, erasures: map[string]int64{}, writing: map[int]int{}, holds: map[int]int{},
	}
}

func (m *model) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

// catchUp learns all that both logs had when it was called, and checks it and the acknowledgements until then.
func (m *model) catchUp(ctx context.Context) error {
	m.reading.Lock()
	defer m.reading.Unlock()
	var acknowledged []acknowledgement
	m.locked(func() { acknowledged, m.unchecked = m.unchecked, nil })
	if err := m.readOn(ctx, client.LogEvents, &m.events, m.stored); err != nil {
		return err
	}
	if err := m.readOn(ctx, client.LogSystem, &m.system, m.recorded); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, a := range acknowledged {
		for i, r := range a.batch {
			if r.Seq == 0 {
				return fmt.Errorf("event %v was acknowledged at as_of=%d, and is not in the log", r.ID, a.asOf)
			} else if r.Seq > a.asOf || r.Seq != a.batch[0].Seq+int64(i) {
				return fmt.Errorf("event %d of a batch from seq %d, acknowledged at as_of=%d, has seq %d", i, a.batch[0].Seq, a.asOf, r.Seq)
			}
		}
	}
	return nil
}

// readOn gives learn what a log has gained since a receipt. The fingerprint shows that it has lost nothing.
func (m *model) readOn(ctx context.Context, log client.Log, last *client.Receipt, learn func(client.Event) error) error {
	scope := client.Scope{Log: log, AfterSeq: last.AsOf}
	if last.AsOf > 0 {
		scope.Fingerprint = last.Fingerprint
	}
	next := last.AsOf + 1
	receipt, err := m.witness.Events(scope, client.WithSort(client.Seq)).Each(ctx, func(e client.Event) (err error) {
		if next++; e.Seq != next-1 {
			return fmt.Errorf("seq %d is missing", next-1)
		}
		m.locked(func() { err = learn(e) })
		return err
	})
	if err == nil && next != receipt.AsOf+1 {
		err = errors.New("it ends before its as_of")
	}
	if err != nil {
		return fmt.Errorf("the %s log after seq %d: %w", log, last.AsOf, err)
	}
	*last = receipt
	return nil
}

// stored takes the next event of the log.
func (m *model) stored(e client.Event) error {
	r := m.sent[e.ID]
	switch {
	case r == nil:
		return fmt.Errorf("seq %d is event %v, which was never sent or was refused", e.Seq, e.ID)
	case r.Seq != 0:
		return fmt.Errorf("event %v is stored twice, at seq %d and %d", e.ID, r.Seq, e.Seq)
	}
	r.Seq, r.ReceivedAt, m.log = e.Seq, e.ReceivedAt, append(m.log, r)
	return m.compare(e, r, reading{})
}
