package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// A letter is an item that cannot be stored as an event.
type letter struct {
	item
	cause error
}

func (m *member) reject(it item, cause error) error {
	m.feed.Rejected(it.String(), cause)
	if m.DeadLetters == "" {
		return m.keep(letter{it, cause})
	}
	m.dead = append(m.dead, letter{it, cause})
	return nil
}

// keep stores the notice that holds a letter.
func (m *member) keep(l letter) error {
	e := feed.Rejection(m.place(l.item).Name+string(l.value), l.contents(), l.cause)
	if actor := gjson.GetBytes(l.decoded(), "actor.id").String(); actor != "" { // so that the actor's erasure finds it
		e.Set(event.ActorID, actor)
	}
	return m.put(e, l.item)
}

// maxLetterBytes is above any limit that a topic is likely to have, so that it is the topic that decides.
const maxLetterBytes = 64 << 20

// bury returns nil once every letter is in the dead-letter topic or, if that will not take it, in a notice.
// No offset may be committed until then.
func (m *member) bury() error {
	for len(m.dead) > 0 {
		refused, err := m.post(m.dead)
		if err != nil {
			return err
		}
		m.dead = nil
		settle := m.feed.Settle
		for _, l := range refused {
			if settle, err = m.feed.Flush, m.keep(l); err != nil {
				return err
			}
		}
		if err := settle(); err != nil {
			return err
		}
	}
	return nil
}

// post returns the letters that the topic will not take. It refuses a batch as a whole, so those that it has
// refused go again in halves, until each is alone.
func (m *member) post(letters []letter) (refused []letter, err error) {
	records := make([]*kgo.Record, len(letters))
	for i, l := range letters {
		records[i] = &kgo.Record{Topic: m.DeadLetters, Key: l.Key, Value: l.value, Headers: append(slices.Clip(l.Headers),
			kgo.RecordHeader{Key: "auditapi.origin", Value: []byte(l.String())},
			kgo.RecordHeader{Key: "auditapi.error", Value: []byte(l.cause.Error())},
		)}
	}
	failures := map[*kgo.Record]error{}
	for _, sent := range m.client.ProduceSync(m.ctx, records...) {
		failures[sent.Record] = sent.Err
	}
	var again []letter
	for i, l := range letters {
		if err := failures[records[i]]; errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord) {
			again = append(again, l)
		} else if err != nil {
			return nil, classify(fmt.Errorf("write to %s: %w", m.DeadLetters, err))
		}
	}
	if len(letters) == 1 || len(again) == 0 {
		return again, nil
	}
	for half := range slices.Chunk(again, (len(again)+1)/2) {
		some, err := m.post(half)
		if err != nil {
			return nil, err
		}
		refused = append(refused, some...)
	}
	return refused, nil
}
