package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/auditapi/auditapi/internal/source"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// commitTime bounds the wait for a coordinator. A commit that fails costs only a replay.
const commitTime = 5 * time.Second

type topic struct {
	id   [16]byte // zero before Kafka 2.8
	name string   // that no other topic of any cluster has had
}

type partition struct {
	topic  string
	number int32
}

func (p partition) String() string { return fmt.Sprintf("%s/%d", p.topic, p.number) }

// A member is one stay in the group.
type member struct {
	Options
	ctx    context.Context
	topics map[string]topic
	client *kgo.Client

	mu     sync.Mutex // guards what follows, as the group's callbacks have goroutines of their own
	feed   *feed.Feed
	mapper *source.Mapper
	clean  int                           // how many records in a row were valid events
	dead   []letter                      // on their way to the dead-letter topic
	next   map[partition]int64           // where each partition of this member's goes on
	safe   map[partition]kgo.EpochOffset // and not yet committed
	err    error                         // that a callback met
}

func (m *member) run() (err error) {
	m.mu.Lock()
	m.client, err = m.connect(
		kgo.ConsumerGroup(m.Group), kgo.ConsumeTopics(m.Topics...), kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		kgo.SessionTimeout(m.SessionTimeout), kgo.HeartbeatInterval(min(m.SessionTimeout/10, 3*time.Second)),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.AdjustFetchOffsetsFn(m.assigned),
		kgo.OnPartitionsRevoked(m.revoked), kgo.OnPartitionsLost(m.lost),
		// The offsets pass over transaction markers too, or one that retention deletes would look like a loss.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(4<<20), kgo.FetchMaxPartitionBytes(2<<20), kgo.FetchMaxWait(time.Second),
		kgo.RecordDeliveryTimeout(feed.RetryBudget), kgo.ProducerBatchMaxBytes(maxLetterBytes),
	)
	m.mu.Unlock()
	if err != nil {
		return err
	}
	m.feed.Log.InfoContext(m.ctx, "consuming", "topics", m.Topics, "group", m.Group)
	for err == nil && !m.feed.Stopping() {
		ctx, cancel := context.WithTimeout(m.ctx, feed.Tick)
		err = m.step(m.client.PollFetches(ctx))
		cancel()
		m.client.AllowRebalance()
	}
	m.revoked(m.ctx, m.client, nil)
	_ = m.client.LeaveGroupContext(m.ctx) // If it fails, the group waits for the session's timeout.
	m.client.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(err, m.err)
}

func (m *member) step(fetches kgo.Fetches) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, fetch := range fetches {
		for _, t := range fetch.Topics {
			if t.TopicID != [16]byte{} && t.TopicID != m.topics[t.Topic].id {
				return feed.Passing(fmt.Errorf("topic %s has been made again", t.Topic))
			}
			for _, fetched := range t.Partitions {
				if err := m.take(partition{t.Topic, fetched.Partition}, fetched); err != nil {
					return err
				}
			}
		}
	}
	return cmp.Or(m.err, m.commit(m.feed.Settle))
}

func (m *member) take(p partition, fetched kgo.FetchPartition) error {
	if len(fetched.Records) > 0 {
		// The client moves a first offset up to the start of the partition, if retention has just passed it.
		if min(fetched.Records[0].Offset, fetched.LogStartOffset) > m.next[p] {
			return feed.Passing(fmt.Errorf("%s: offset %d has been deleted", p, m.next[p]))
		}
		for _, record := range fetched.Records {
			if err := m.write(record); err != nil {
				return err
			}
		}
		last := fetched.Records[len(fetched.Records)-1]
		m.advance(p, kgo.EpochOffset{Epoch: last.LeaderEpoch, Offset: last.Offset + 1})
	}
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](fetched.Err); ok {
		return m.truncated(p, loss.ConsumedTo, max(loss.ResetTo, 0))
	} else if fetched.Err == nil || errors.Is(fetched.Err, context.DeadlineExceeded) && p.topic == "" {
		return nil
	} else if p.topic == "" {
		return classify(fetched.Err)
	}
	return classify(fmt.Errorf("%s: %w", p, fetched.Err))
}

// advance has an offset committed once all that has been written is safe.
func (m *member) advance(p partition, to kgo.EpochOffset) {
	m.next[p] = to.Offset
	m.feed.Then(func() { m.safe[p] = to })
}

// commit commits the offsets that settle finds to be safe.
func (m *member) commit(settle func() error) error {
	if err := settle(); err != nil {
		return err
	}
	if err := m.bury(); err != nil {
		return err
	}
	var last []*kgo.Record
	for p, at := range m.safe {
		if _, ours := m.next[p]; ours {
			last = append(last, &kgo.Record{Topic: p.topic, Partition: p.number, LeaderEpoch: at.Epoch, Offset: at.Offset - 1})
		}
	}
	if len(last) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(m.ctx, commitTime)
	defer cancel()
	switch err := m.client.CommitRecords(ctx, last...); {
	case err == nil:
		clear(m.safe)
	case !isRebalance(err): // Otherwise the next commit is for these offsets too.
		return classify(fmt.Errorf("commit offsets: %w", err))
	}
	return nil
}

// revoked commits all that has been read, so that the partitions' next owner has nothing to replay.
func (m *member) revoked(ctx context.Context, c *kgo.Client, partitions map[string][]int32) {
	m.mu.Lock()
	m.err = cmp.Or(m.err, m.commit(m.feed.Flush))
	m.mu.Unlock()
	m.lost(ctx, c, partitions)
}

func (m *member) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, numbers := range partitions {
		for _, n := range numbers {
			delete(m.next, partition{name, n})
			delete(m.safe, partition{name, n})
		}
	}
}

func isRebalance(err error) bool {
	return errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID)
}
