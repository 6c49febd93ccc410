package kafka

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/auditapi/auditapi/internal/source/feed"
)

func TestConsumeNamesTheOptionAtFault(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"--brokers":         func(o *Options) { o.Brokers = nil },
		"--topic":           func(o *Options) { o.Topics = []string{"audit", ""} },
		"--group":           func(o *Options) { o.Group = "" },
		"--dead-letters":    func(o *Options) { o.DeadLetters = "audit" },
		"--session-timeout": func(o *Options) { o.SessionTimeout-- },
		"<nil>":             func(*Options) {},
	} {
		o := Options{Brokers: []string{"never dialed"}, Topics: []string{"audit"}, Group: "g", SessionTimeout: time.Second}
		change(&o)
		if _, err := Consume(o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Ids derive from places. Two records with one place would be taken for a replay, and the second would be lost.
func TestNoTwoRecordsShareAPlace(t *testing.T) {
	m := &member{topics: map[string]topic{"audit": {name: "cluster/1/audit"}, "remade": {name: "cluster/2/audit"}}}
	at, seen := time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC), map[string]string{}
	for name, it := range map[string]item{
		"a record":             {Record: &kgo.Record{Topic: "audit", Partition: 1, Offset: 11, Timestamp: at}},
		"the same digits":      {Record: &kgo.Record{Topic: "audit", Partition: 11, Offset: 1, Timestamp: at}},
		"an element of a list": {Record: &kgo.Record{Topic: "audit", Partition: 1, Offset: 11, Timestamp: at}, element: 1},
		"an offset used again": {Record: &kgo.Record{Topic: "audit", Partition: 1, Offset: 11, Timestamp: at.Add(time.Millisecond)}},
		"a topic made again":   {Record: &kgo.Record{Topic: "remade", Partition: 1, Offset: 11, Timestamp: at}},
	} {
		place := m.place(it)
		if other, ok := seen[place.Name]; ok || !place.Time.Equal(it.Timestamp) {
			t.Errorf("%s has the place %+v, as does %q", name, place, other)
		}
		seen[place.Name] = name
	}
	if place := m.place(item{Record: &kgo.Record{Timestamp: time.UnixMilli(-1)}}); !place.Time.IsZero() {
		t.Errorf("a record with no time has %v", place.Time)
	}
}

func TestAValueIsDecodedFromItsFraming(t *testing.T) {
	for value, want := range map[string]string{
		" {}\n":                  "{}",
		"\ufeff{}":               "{}",
		"\x00\x00\x00\x01\x07{}": "{}", // a schema registry's number
		"\x00\x00\x00\x01\x07av": "\x00\x00\x00\x01\x07av",
	} {
		if got := (item{Record: &kgo.Record{}, value: []byte(value)}).decoded(); string(got) != want {
			t.Errorf("%q gives %q", value, got)
		}
	}
	binary := item{value: []byte(`{"a":1}`), Record: &kgo.Record{Headers: []kgo.RecordHeader{
		{Key: specVersion, Value: []byte("1.0")}, {Key: "ce_type", Value: []byte("login")},
		{Key: "content-type", Value: []byte("application/json")}, {Key: "other", Value: []byte("x")},
	}}}
	if got := gjson.GetBytes(binary.decoded(), "[specversion,type,datacontenttype,data,other]").Raw; got != `["1.0","login","application/json",{"a":1}]` {
		t.Errorf("a CloudEvent in binary mode gives %s", binary.decoded())
	}
}

func TestRecordsAfterDeletedOffsetsEndTheSession(t *testing.T) {
	p := partition{"audit", 0}
	m := &member{next: map[partition]int64{p: 5}}
	err := m.take(p, kgo.FetchPartition{LogStartOffset: 8, Records: []*kgo.Record{{Offset: 8}}})
	if err == nil || !strings.Contains(err.Error(), "offset 5 has been deleted") || m.next[p] != 5 {
		t.Errorf("got %v, and the next offset is %d", err, m.next[p])
	}
}

func TestAnOffsetIsCommittedOnlyOnceItsEventsAreSafe(t *testing.T) {
	ours, lost := partition{"audit", 0}, partition{"audit", 1}
	m := &member{feed: new(feed.Feed), next: map[partition]int64{}, safe: map[partition]kgo.EpochOffset{lost: {Offset: 3}}}
	m.advance(ours, kgo.EpochOffset{Offset: 9})
	m.advance(lost, kgo.EpochOffset{Offset: 4})
	m.lost(t.Context(), nil, map[string][]int32{"audit": {1}})
	if got := fmt.Sprint(m.next, m.safe); got != "map[audit/0:9] map[]" {
		t.Errorf("before the feed has settled, next and safe are %s", got)
	}
}

func TestOnlyAFaultThatMayPassIsRetried(t *testing.T) {
	for fault, retried := range map[error]bool{
		io.EOF: true, kerr.NotLeaderForPartition: true, kerr.SaslAuthenticationFailed: false, kerr.TopicAuthorizationFailed: false,
	} {
		wrapped := fmt.Errorf("fetch: %w", fault)
		if got := classify(wrapped); errors.Is(got, feed.Passing(wrapped)) != retried {
			t.Errorf("%v gives %#v", fault, got)
		}
	}
}
