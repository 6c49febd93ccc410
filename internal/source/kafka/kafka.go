// Package kafka stores the records of Kafka topics as events, as a member of a consumer group.
//
// The group's offsets are the position, and one is committed only when all before it is safe. The client never
// moves an offset by itself: whatever it cannot read on from ends the session, and the next one compares the
// group's offsets with the partitions, and stores a notice of any that are gone.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/auditapi/auditapi/internal/source"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// Options says what to consume.
type Options struct {
	source.Options
	Brokers, Topics []string
	Group           string
	// SessionTimeout is how long the group waits for a member that has fallen silent.
	SessionTimeout time.Duration
	// DeadLetters is the topic for records that cannot be stored. Without one, a notice holds each.
	DeadLetters string
	TLS         *tls.Config    // or nil
	SASL        sasl.Mechanism // or nil
}

// Login returns the SASL mechanism with a name.
func Login(mechanism, user, password string) (sasl.Mechanism, error) {
	switch strings.ToLower(mechanism) {
	case "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("--sasl must be plain, scram-sha-256 or scram-sha-512")
}

// Consume returns the sessions of a consumer, or an error that names the option at fault. Until the brokers
// have once answered, a failure to reach them is taken for a wrong setting.
func Consume(o Options) (feed.Session, error) {
	mapper, err := source.NewMapper(o.Options)
	switch {
	case err != nil:
		return nil, err
	case len(o.Brokers) == 0 || len(o.Topics) == 0 || slices.Contains(o.Topics, "") || o.Group == "":
		return nil, errors.New("give --brokers, --topic and a --group that is not empty")
	case slices.Contains(o.Topics, o.DeadLetters):
		return nil, errors.New("--dead-letters names a topic that is consumed, so a bad record would come round for ever")
	case o.SessionTimeout < time.Second:
		return nil, errors.New("--session-timeout must be a second or more")
	}
	var reached bool
	return func(ctx context.Context, f *feed.Feed) error {
		m := &member{Options: o, ctx: ctx, feed: f, mapper: mapper, next: map[partition]int64{}, safe: map[partition]kgo.EpochOffset{}}
		if err := m.findTopics(); err != nil && reached {
			return classify(err)
		} else if err != nil {
			return err
		}
		reached = true
		return m.run()
	}, nil
}

func (o *Options) connect(more ...kgo.Opt) (*kgo.Client, error) {
	options := append(more, kgo.SeedBrokers(o.Brokers...), kgo.ClientID("auditapi"), kgo.MetadataMinAge(time.Second))
	if o.TLS != nil {
		options = append(options, kgo.DialTLSConfig(o.TLS))
	}
	if o.SASL != nil {
		options = append(options, kgo.SASL(o.SASL))
	}
	return kgo.NewClient(options...)
}

// findTopics requires the topics to exist, and learns what tells each from any other that has had its name.
func (m *member) findTopics() error {
	c, err := m.connect(kgo.RequestRetries(2))
	if err != nil {
		return err
	}
	defer c.Close()
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range append([]string{m.DeadLetters}, m.Topics...) {
		if name != "" {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		}
	}
	answer, err := request.RequestWith(m.ctx, c)
	if err != nil {
		return fmt.Errorf("reach Kafka at %s: %w", strings.Join(m.Brokers, ","), err)
	}
	m.topics = map[string]topic{}
	for _, t := range answer.Topics {
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return fmt.Errorf("topic %s: %w", deref(t.Topic), err)
		}
		m.topics[deref(t.Topic)] = topic{t.TopicID, fmt.Sprintf("%s/%x/%s", deref(answer.ClusterID), t.TopicID, deref(t.Topic))}
	}
	return nil
}

func deref(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// classify marks a fault of Kafka's as passing, unless it refuses this consumer as it is set up.
func classify(err error) error {
	for _, refusal := range []error{
		kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed,
		kerr.ClusterAuthorizationFailed, kerr.InvalidSessionTimeout, kerr.InvalidGroupID, kerr.InconsistentGroupProtocol,
	} {
		if errors.Is(err, refusal) {
			return err
		}
	}
	return feed.Passing(err)
}
