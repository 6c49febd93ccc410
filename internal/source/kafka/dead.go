package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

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
	return m.put(feed.Rejection(m.place(l.item).Name+string(l.value), l.contents(), l.cause), l.item)
}

// bury returns nil once every letter is in the dead-letter topic or, if that will not take it, in a notice.
// No offset may be committed until then.
func (m *member) bury() error {
	for len(m.dead) > 0 {
		records, letters := make([]*kgo.Record, len(m.dead)), map[*kgo.Record]letter{}
		for i, l := range m.dead {
			records[i] = &kgo.Record{Topic: m.DeadLetters, Key: l.Key, Value: l.value, Headers: append(slices.Clip(l.Headers),
				kgo.RecordHeader{Key: "auditapi.origin", Value: []byte(l.String())},
				kgo.RecordHeader{Key: "auditapi.error", Value: []byte(l.cause.Error())},
			)}
			letters[records[i]] = l
		}
		settle := m.feed.Settle
		for _, sent := range m.client.ProduceSync(m.ctx, records...) {
			err := sent.Err
			if errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord) {
				err, settle = m.keep(letters[sent.Record]), m.feed.Flush
			} else if err != nil {
				err = classify(fmt.Errorf("write to %s: %w", m.DeadLetters, err))
			}
			if err != nil {
				return err
			}
		}
		m.dead = nil
		if err := settle(); err != nil {
			return err
		}
	}
	return nil
}
