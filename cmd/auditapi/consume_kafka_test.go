package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// A broker is a Kafka cluster with the topic "audit", and a sink for it.
type broker struct {
	*sink
	cluster  *kfake.Cluster
	producer []kgo.Opt
}

func newBroker(t *testing.T, partitions int32, options ...kfake.Opt) *broker {
	t.Helper()
	t.Parallel()
	b := &broker{sink: newSink(t, harness.Migrated(t))}
	b.cluster = must(kfake.NewCluster(append(options, kfake.SeedTopics(partitions, "audit"), kfake.GroupMinSessionTimeout(time.Second))...))(t)
	t.Cleanup(func() { b.cluster.Close() })
	return b
}

func (b *broker) args(more ...string) []string {
	return append([]string{"kafka", "--brokers", strings.Join(b.cluster.ListenAddrs(), ","), "--topic", "audit"}, more...)
}

func (b *broker) start(more ...string) *consumer {
	return consume(b.t, b.site, "consuming", b.args(more...)...)
}

func (b *broker) connect(options ...kgo.Opt) *kgo.Client {
	options = append(slices.Concat(options, b.producer), kgo.SeedBrokers(b.cluster.ListenAddrs()...), kgo.DefaultProduceTopic("audit"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(8<<20))
	c := must(kgo.NewClient(options...))(b.t)
	b.t.Cleanup(c.Close)
	return c
}

func (b *broker) produce(records ...*kgo.Record) {
	b.t.Helper()
	c := b.connect()
	defer c.Close()
	if err := c.ProduceSync(b.t.Context(), records...).FirstErr(); err != nil {
		b.t.Fatal(err)
	}
}

// drain waits until a group has committed all of the topic.
func (b *broker) drain(group string) {
	b.t.Helper()
	harness.Eventually(b.t, "the group has committed every offset", func() bool {
		g := b.cluster.GroupInfo(group)
		return g != nil && !slices.ContainsFunc(b.cluster.PartitionInfos("audit"), func(p *kfake.PartitionInfo) bool {
			return g.Commits["audit"][p.Partition].Offset != p.HighWatermark
		})
	})
}

// pass runs a new member of a group until it has read all of the topic, and returns what it printed.
func (b *broker) pass(group string, more ...string) string {
	b.t.Helper()
	c := b.start(append(more, "--group", group)...)
	b.drain(group)
	return c.end(syscall.SIGTERM)
}

var produced = time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)

func messages(values ...string) (records []*kgo.Record) {
	for i, value := range values {
		records = append(records, &kgo.Record{Value: []byte(value), Timestamp: produced.Add(time.Duration(i) * time.Second)})
	}
	return records
}

// kinds counts events by their type and error code.
func kinds(events []client.Event) string {
	counts := map[string]int{}
	for _, e := range events {
		counts[strings.TrimSuffix(e.ActivityType+"/"+e.ErrorCode, "/")]++
	}
	return fmt.Sprint(counts)
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.1500s\nwant %.1500s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestKafkaSurvivesKills(t *testing.T) {
	// The test server's certificate is for 127.0.0.1, and serves as the client's too.
	web := httptest.NewTLSServer(nil)
	web.Close()
	pair, roots := web.TLS.Certificates[0], x509.NewCertPool()
	roots.AddCert(web.Certificate())
	pemFile := writeFile(t, t.TempDir(), "kafka.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)})))
	options := []kfake.Opt{
		kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert}), kfake.DataDir(t.TempDir()), kfake.EnableSASL(),
		kfake.Superuser("SCRAM-SHA-512", "audit", "pass word"), kfake.Superuser("SCRAM-SHA-256", "audit", "pass word"),
		kfake.Superuser("PLAIN", "audit", "pass word"), kfake.GroupMinSessionTimeout(time.Second),
	}
	const partitions = 6
	b := newBroker(t, partitions, options...)
	b.producer = []kgo.Opt{
		kgo.DialTLSConfig(&tls.Config{RootCAs: roots, Certificates: web.TLS.Certificates}),
		kgo.SASL(scram.Auth{User: "audit", Pass: "pass word"}.AsSha512Mechanism()),
	}
	access := []string{"--tls-ca", pemFile, "--tls-cert", pemFile, "--user", "audit", "--session-timeout", "2s", "--batch", "40", "--sasl"}
	refuses(t, b.site.With("AUDITAPI_KAFKA_PASSWORD=wrong"), "reach Kafka", b.args(append(access, "scram-sha-512")...)...)
	refuses(t, b.site, "certificate", b.args("--tls")...)
	b.site = b.site.With("AUDITAPI_KAFKA_PASSWORD_FILE=" + writeFile(t, t.TempDir(), "password", "pass word\n"))
	join := func(mechanism string) *consumer { return b.start(append(access, mechanism)...) }
	b.produce(messages(`{"activity_type":"A","activity_id":"0"}`)...)
	b.dieUnanswered(b.args(append(access, "plain")...)...)
	first, second := join("scram-sha-512"), join("scram-sha-256")
	b.events(1)

	total := 1
	b.killAtRandom(func(random *rand.Rand) int {
		records := make([]*kgo.Record, 3000)
		for i := range records {
			value := fmt.Sprintf(`{"id":"%s","timestamp":"2026-03-04T09:00:00Z","activity_type":"A","activity_id":"%d"}`, uuid.New(), total)
			if n := random.IntN(200); n == 0 {
				value = fmt.Sprint("not JSON ", total)
			} else if n < 60 {
				value = fmt.Sprintf(`{"activityType":"A","activity_id":%d}`, total)
			}
			records[i], total = &kgo.Record{Partition: random.Int32N(partitions), Value: []byte(value)}, total+1
		}
		b.produce(records...)
		return total
	}, b.crash, func() {
		first.end(syscall.SIGKILL)
		first = join("scram-sha-512")
	}, func() {
		second.end(syscall.SIGTERM)
		second = join("plain")
	}, func() {
		var ports []int
		for _, address := range b.cluster.ListenAddrs() {
			ports = append(ports, int(netip.MustParseAddrPort(address).Port()))
		}
		b.cluster.Close()
		b.cluster = must(kfake.NewCluster(append(options, kfake.Ports(ports...))...))(t)
	})
	b.drain("auditapi")
	first.end(syscall.SIGTERM)
	second.end(syscall.SIGTERM)
	seen := make([]bool, total)
	for _, e := range b.events(total) {
		if e.ActivityType == "record_rejected" {
			e.ActivityID = strings.TrimPrefix(kept(t, e.Raw), "not JSON ")
		}
		seen[must(strconv.Atoi(e.ActivityID))(t)] = true
	}
	same(t, slices.Index(seen, false), -1)
}

// kept returns the value of the record that a notice holds.
func kept(t *testing.T, raw []byte) string {
	t.Helper()
	var record struct{ Value json.RawMessage }
	var text string
	if err := json.Unmarshal(raw, &record); err != nil {
		t.Fatal(err)
	} else if json.Unmarshal(record.Value, &text) != nil {
		return string(record.Value)
	}
	return text
}

func TestKafkaIDs(t *testing.T) {
	b := newBroker(t, 1)
	const cloud = `{"specversion":"1.0","id":"1","source":"s","type":"cloud"}`
	const own = `{"id":"019cb821-4b70-7c11-9a3e-5d1f0b6c8e21","activity_type":"own"}`
	const trail = `{"eventSource":"s3","eventName":"trail","eventTime":"2026-03-04T09:00:00Z","eventID":"%d"}`
	all := func() []*kgo.Record {
		return append(messages(`{"activity_type":"alike"}`, `{"activity_type":"alike"}`, cloud, cloud, own, own,
			fmt.Sprintf(`{"Records":[`+trail+`,`+trail+`]}`, 1, 2), "\x00\x00\x00\x00\x07"+fmt.Sprintf(trail, 1),
			`[{"activity_type":"listed"},{"activity_type":"listed"}]`),
			&kgo.Record{Key: []byte("gone"), Timestamp: produced},
			&kgo.Record{Value: []byte(`{"activity_type":"timeless"}`), Timestamp: time.UnixMilli(-1)},
			&kgo.Record{Value: []byte("\xff"), Timestamp: produced, Headers: []kgo.RecordHeader{
				{Key: "ce_specversion", Value: []byte("1.0")}, {Key: "ce_type", Value: []byte("binary")},
			}})
	}
	b.produce(all()...)
	b.pass("first")
	same(t, kinds(b.events(11)), "map[alike:2 binary:1 cloud:1 listed:2 own:1 record_rejected/invalid:1 tombstone:1 trail:2]")

	c := b.start("--group", "replay")
	b.drain("replay")
	b.events(11)
	// The same bytes at the same offsets and times of a new topic are new events, unless they say who they are.
	if err := errors.Join(b.cluster.DeleteTopic("audit"), b.cluster.CreateTopic("audit", 1, nil)); err != nil {
		t.Fatal(err)
	}
	b.produce(all()...)
	b.drain("replay")
	c.end(syscall.SIGTERM)
	same(t, kinds(b.events(17)), "map[alike:4 binary:1 cloud:1 listed:4 own:1 record_rejected/invalid:2 tombstone:2 trail:2]")
}

func TestKafkaKeepsWhatCannotBeStored(t *testing.T) {
	b := newBroker(t, 1, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "8000000"}))
	valid := func(id int, more string) string {
		return fmt.Sprintf(`{"id":"%s","timestamp":"2026-03-04T09:00:00Z","activity_type":"A"%s}`, uuid.UUID{1, byte(id), byte(id >> 8)}, more)
	}
	var values []string
	for i := range 1100 { // after which records are sent unchecked
		values = append(values, valid(i, ""))
	}
	conflict, large := valid(0, `,"activity_id":"secret"`), valid(2001, `,"raw":"`+strings.Repeat("secret", 250_000)+`"`)
	b.produce(messages(append(values, valid(2000, `,"odd":1`), conflict, large, "secret\xff", "", valid(2002, ""))...)...)
	if printed := b.pass("notices"); strings.Contains(printed, "secret") || !strings.Contains(printed, "4 rejected") {
		t.Error(printed)
	}
	events := b.events(1109)
	same(t, kinds(events), "map[A:1102 part/too_large:3 record_rejected/id_conflict:1 record_rejected/invalid:2 record_rejected/too_large:1]")
	var held []string
	for _, e := range events {
		if e.ActivityType == "record_rejected" {
			held = append(held, kept(t, b.whole(e)))
		}
	}
	same(t, fmt.Sprintf("%q", slices.Sorted(slices.Values(held))), fmt.Sprintf("%q", []string{"", `{"base64":"c2VjcmV0/w=="}`, conflict, large}))

	// A dead-letter topic takes them all, the one that is too large for an event too.
	refuses(t, b.site, "topic dead", b.args("--dead-letters", "dead")...)
	if err := b.cluster.CreateTopic("dead", 1, nil); err != nil {
		t.Fatal(err)
	}
	b.pass("letters", "--dead-letters", "dead")
	b.events(1109)
	same(t, b.cluster.PartitionInfo("dead", 0).HighWatermark, 4)
	letter := b.connect(kgo.ConsumeTopics("dead")).PollRecords(t.Context(), 1).Records()[0]
	same(t, string(letter.Value)+" "+string(letter.Headers[0].Value), "secret\xff audit/0@1103")
}

func TestKafkaBlamesNoRecordForItsKey(t *testing.T) {
	b := newBroker(t, 1)
	b.produce(messages(`{"activity_type":"outside"}`, "not JSON", `{"activity_type":"inside"}`)...)
	refuses(t, b.site.With("AUDITAPI_KEY=not-a-key"), "401", b.args()...)
	refuses(t, b.site.With("AUDITAPI_KEY="+b.site.Key("acme", "read")), "write permission", b.args()...)

	unpinned, data := b.site, t.TempDir()
	b.site = b.site.With("AUDITAPI_KEY="+b.site.Key("acme", "write", "activity_type=inside"), "AUDITAPI_DATA_DIR="+data)
	b.pass("auditapi")
	same(t, kinds(b.events(1)), "map[inside:1]")
	unpinned.Run("import", filepath.Join(data, "rejects", "kafka-auditapi.ndjson"))
	same(t, kinds(b.events(3)), "map[inside:1 outside:1 record_rejected/invalid:1]")
}

func TestKafkaReadsCommittedAndTellsOfDeletedOffsets(t *testing.T) {
	b := newBroker(t, 1)
	producer := b.connect(kgo.TransactionalID("producer"))
	for _, commit := range []bool{false, true} {
		err := errors.Join(producer.BeginTransaction(),
			producer.ProduceSync(t.Context(), messages(fmt.Sprintf(`{"activity_type":"%t"}`, commit))...).FirstErr(),
			producer.EndTransaction(t.Context(), kgo.TransactionEndTry(commit)))
		if err != nil {
			t.Fatal(err)
		}
	}
	b.pass("auditapi")
	same(t, kinds(b.events(1)), "map[true:1]")

	// Offsets 0 to 3 have been read. Retention takes them and two more.
	b.produce(messages(`{"activity_type":"deleted"}`, `{"activity_type":"deleted"}`, `{"activity_type":"kept"}`)...)
	if err := b.cluster.DeleteRecords("audit", 0, 6); err != nil {
		t.Fatal(err)
	}
	c := b.start()
	b.drain("auditapi")
	events := b.events(3)
	same(t, kinds(events), "map[kept:1 records_missed:1 true:1]")
	same(t, events[2].Entity.ID+string(events[2].Context), `audit/0{"from":4,"group":"auditapi","to":6}`)

	// The same while the member is in the group, and cannot fetch.
	if err := c.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	b.produce(messages(`{"activity_type":"racing"}`)...) // This answers the fetch that was open.
	b.produce(messages(`{"activity_type":"deleted"}`)...)
	if err := errors.Join(b.cluster.DeleteRecords("audit", 0, -1), c.cmd.Process.Signal(syscall.SIGCONT)); err != nil {
		t.Fatal(err)
	}
	b.drain("auditapi")
	missed := b.reader.Events(client.Scope{ActivityType: []string{"records_missed"}})
	if got := must(missed.All(t.Context()))(t).Items(); len(got) != 2 || !strings.HasSuffix(string(got[0].Context), `"to":9}`) {
		t.Errorf("the notices are %+v", got)
	}
	b.start("--group", "new").await("no loss if the group is new")
}

func TestKafkaRereadsAShorterPartitionOnceTheServerIsBack(t *testing.T) {
	b := newBroker(t, 1)
	b.produce(messages(`{"activity_type":"A"}`)...)
	commit := kmsg.NewPtrOffsetCommitRequest()
	commit.Group, commit.Topics = "auditapi", []kmsg.OffsetCommitRequestTopic{{
		Topic: "audit", TopicID: b.cluster.TopicInfo("audit").TopicID,
		Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 50, LeaderEpoch: -1}},
	}}
	must(commit.RequestWith(t.Context(), b.connect()))(t)
	b.server.Kill()
	c := consume(t, b.site, "the server is unavailable", b.args()...)
	b.serveAgain()
	b.drain("auditapi")
	c.end(syscall.SIGTERM)
	same(t, story(b.events(2)), "A\n"+`partition_truncated kafka_partition audit/0 {"from":50,"group":"auditapi","to":0}`+"\n")
}

func TestKafkaTakesADeletedDocumentFromItsKeyAndKnowsAReplay(t *testing.T) {
	b := newBroker(t, 1)
	const deletion = `{"op":"d","before":null,"after":null,"source":{"ts_ms":1772625600000,"collection":"carts","ord":1},"ts_ms":%d}`
	records := messages(fmt.Sprintf(deletion, 1), fmt.Sprintf(deletion, 1), fmt.Sprintf(deletion, 2))
	for i, id := range []string{"aa", "bb", "aa"} {
		records[i].Key = []byte(`{"id":"{\"$oid\": \"` + id + `\"}"}`)
	}
	b.produce(records...)
	b.pass("first")
	var ids []string
	for _, e := range b.events(2) {
		ids = append(ids, e.Entity.ID)
	}
	same(t, fmt.Sprint(b.count(), slices.Sorted(slices.Values(ids))), "2 [aa bb]")
}
