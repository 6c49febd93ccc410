package kafka

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// The times that stand for the ends of a partition.
const (
	earliest = -2
	latest   = -1
)

type offsets = map[string]map[int32]kgo.Offset

// assigned moves each of the group's offsets into its partition, and gives notice of any that has to move. No
// offset counts as offset 0: a group that has been away for long has none, like one that is new.
func (m *member) assigned(ctx context.Context, committed offsets) (offsets, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	starts, err := m.listOffsets(ctx, committed, earliest)
	if err != nil {
		return nil, err
	}
	ends, err := m.listOffsets(ctx, committed, latest)
	if err != nil {
		return nil, err
	}
	for name, partitions := range committed {
		for n, offset := range partitions {
			p, at := partition{name, n}, max(offset.EpochOffset().Offset, 0)
			delete(m.safe, p) // from an earlier time as its owner
			switch m.next[p] = at; {
			case at < starts[p] && offset.EpochOffset().Offset < 0:
				err = m.moved("records_missed", "the group has no offset, and the first records are gone; that is no loss if the group is new", p, at, starts[p])
			case at < starts[p]:
				err = m.moved("records_missed", "offsets were deleted before this group had read them", p, at, starts[p])
			case at > ends[p]:
				err = m.truncated(p, at, starts[p])
			case at > 0:
				continue // Its epoch lets the client see whether the log is still the same.
			}
			m.err = cmp.Or(m.err, err)
			partitions[n] = kgo.NoResetOffset().At(m.next[p])
		}
	}
	return committed, m.err
}

func (m *member) truncated(p partition, from, to int64) error {
	return m.moved("partition_truncated", "the partition has lost records that this group had read", p, from, to)
}

func (m *member) moved(activity, message string, p partition, from, to int64) error {
	m.feed.Log.ErrorContext(m.ctx, message, "partition", p, "from", from, "to", to)
	e := feed.Notice(activity, fmt.Sprint(m.topics[p.topic].name, " ", p.number, from, to), time.Now())
	p.describe(&e, map[string]any{"from": from, "to": to, "group": m.Group})
	if err := m.feed.Put(e); err != nil {
		return err
	}
	m.advance(p, kgo.EpochOffset{Epoch: -1, Offset: to})
	return nil
}

// describe makes a notice one about p.
func (p partition) describe(e *feed.Event, details map[string]any) {
	e.Set(event.EntityType, "kafka_partition")
	e.Set(event.EntityID, p.String())
	e.SetJSON(event.Context, details)
}

func (m *member) listOffsets(ctx context.Context, of offsets, at int64) (map[partition]int64, error) {
	request, asked := kmsg.NewPtrListOffsetsRequest(), 0
	for name, partitions := range of {
		t := kmsg.ListOffsetsRequestTopic{Topic: name}
		for n := range partitions {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = n, at
			t.Partitions, asked = append(t.Partitions, p), asked+1
		}
		request.Topics = append(request.Topics, t)
	}
	found := map[partition]int64{}
	if asked == 0 {
		return found, nil
	}
	answer, err := request.RequestWith(ctx, m.client)
	if err != nil {
		return nil, err
	}
	for _, t := range answer.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, fmt.Errorf("find the ends of %s: %w", partition{t.Topic, p.Partition}, err)
			}
			found[partition{t.Topic, p.Partition}] = p.Offset
		}
	}
	if len(found) != asked {
		return nil, fmt.Errorf("the brokers gave the ends of %d partitions out of %d", len(found), asked)
	}
	return found, nil
}
