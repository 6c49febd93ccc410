package main

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/auditapi/auditapi/client"
)

func TestKafkaSendsEachDeadLetterThatItsTopicTakes(t *testing.T) {
	b := newBroker(t, 1, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "8000000"}))
	if err := b.cluster.CreateTopic("dead", 1, map[string]string{"max.message.bytes": "1200000"}); err != nil {
		t.Fatal(err)
	}
	random := rand.NewChaCha8([32]byte{}) // so that they do not compress
	var values []string
	for _, size := range []int{10, 1 << 20, 1_300_000, 1 << 20, 10} {
		value := make([]byte, size)
		_, _ = random.Read(value)
		values = append(values, string(value))
	}
	b.produce(messages(values...)...)
	b.pass("letters", "--dead-letters", "dead")
	same(t, b.cluster.PartitionInfo("dead", 0).HighWatermark, 4)
	same(t, kinds(b.events(b.count())), "map[part/invalid:3 record_rejected/invalid:1]")
}

func TestKafkaKeepsARejectedRecordWhereItsActorsErasureFindsIt(t *testing.T) {
	b := newBroker(t, 1)
	const record = `{"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21","timestamp":"2026-03-04T09:00:00Z","activity_type":"A","actor":{"id":"u-7","name":"%s"}}`
	b.produce(messages(fmt.Sprintf(record, "Ann"), fmt.Sprintf(record, "Anne"))...)
	b.pass("notices")
	admin := must(client.New(b.server.URL, b.site.Key("acme", "admin")))(t)
	must(admin.EraseActor(t.Context(), "u-7"))(t)
	for _, e := range b.events(2) {
		same(t, e.Actor.Name+string(e.Raw), "")
	}
}
