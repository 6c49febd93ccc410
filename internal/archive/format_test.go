package archive

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/auditapi/auditapi/internal/demo"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func keyOf(fill byte) cipher.AEAD {
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(bytes.Repeat([]byte{fill}, 32)))))
}

// awkward returns events with values that are absent, empty, erased, escaped, large and out of range of a float.
func awkward(n int) []event.Event {
	random := rand.New(rand.NewPCG(1, 2))
	members := []string{
		`"activity_id":""`, `"activity_group":"\u0000\"\\ é\n😀"`, `"activity_sequence":-9223372036854775808`, `"error_code":"E"`,
		`"entity":{"id":"","before_value":{"a":1e400,"a":"\u00e9"},"after_value":"private"}`, `"actor":{"name":"","context":[]}`,
		`"context":9007199254740993`, `"metadata":{"a":"","b\n":"\u0000","c":"d"}`, `"raw":"private"`,
	}
	events := make([]event.Event, n)
	for i := range events {
		text := fmt.Sprintf(`{"activity_type":"A","timestamp":"%04d-01-01T00:00:00.000001Z"`, 1+random.IntN(50)*200)
		for _, member := range members {
			if random.IntN(2) == 0 {
				text += "," + member
			}
		}
		if i == 1 {
			text += `,"activity_status":"` + strings.Repeat("x", 1000) + `","parent_flow":{"group":"` + strings.Repeat("y", 900_000) + `"}`
		}
		e := &events[i]
		*e = must(event.ParseBatch([]byte(text + "}")))[0]
		if e.Seq, e.ReceivedAt, e.Salt = int64(i+1), event.Micros(random.Int64N(1e15)), fmt.Append(nil, "salt", i); i%7 == 0 {
			e.Erase()
			e.Salt, e.Commitment = nil, e.Salt
		}
	}
	return events
}

func spelled(e *event.Event, fields event.Set) string {
	return string(e.AppendJSON(nil, event.Projection{Fields: fields | event.Keys}))
}

func TestAFileGivesBackWhatIsAskedForAndHidesTheRestricted(t *testing.T) {
	events := awkward(3000)
	var file bytes.Buffer
	enc := newEncoder(&file, keyOf(1))
	for group := range slices.Chunk(events, 1499) {
		if err := enc.writeGroup(group); err != nil {
			t.Fatal(err)
		}
	}
	if err := enc.Close(); err != nil {
		t.Fatal(err)
	}
	read := func(r reading, yield func(got, want *event.Event)) error {
		rest := events
		err := r.each(io.NewSectionReader(bytes.NewReader(file.Bytes()), 0, int64(file.Len())), func(e *event.Event) error {
			yield(e, &rest[0])
			rest = rest[1:]
			return nil
		})
		if err == nil && len(rest) > 0 {
			t.Errorf("%d events did not come back", len(rest))
		}
		return err
	}

	for _, r := range []reading{
		{key: keyOf(1), fields: event.All, salts: true},
		{key: keyOf(1), fields: event.Raw.Set() | event.Metadata.Set()},
		{key: keyOf(2), fields: event.Standard},
	} {
		err := read(r, func(got, want *event.Event) {
			if spelled(got, r.fields) != spelled(want, r.fields) || got.Present(event.All&^r.fields) != 0 {
				t.Fatalf("got %.500s, want %.500s", spelled(got, event.All), spelled(want, r.fields))
			}
			if r.salts && (!bytes.Equal(got.Salt, want.Salt) || !bytes.Equal(got.Commitment, want.Commitment)) {
				t.Fatalf("event %d has the salt %q and the commitment %q", got.Seq, got.Salt, got.Commitment)
			}
		})
		if err != nil {
			t.Errorf("reading %v: %v", r.fields.Paths(), err)
		}
	}
	if read(reading{key: keyOf(2), fields: event.Raw.Set()}, func(_, _ *event.Event) {}) == nil {
		t.Error("another key opened a restricted column")
	}
}

func TestAnEventTakesAtMost150Bytes(t *testing.T) {
	var events []event.Event
	for text := range demo.Events(demo.Options{Count: groupEvents, End: time.Unix(1.8e9, 0), Span: 24 * time.Hour}) {
		events = append(events, must(event.ParseBatch(text))[0])
		events[len(events)-1].Seq = int64(len(events))
	}
	event.Salt(events)
	var file bytes.Buffer
	enc := newEncoder(&file, keyOf(1))
	if err := errors.Join(enc.writeGroup(events), enc.Close()); err != nil || file.Len() > 150*len(events) {
		t.Errorf("%d events take %d bytes (%v)", len(events), file.Len(), err)
	}
}

// Spark cannot open a file with the UUID type, and skips the pages whose index has no bounds.
func TestAFileHasNothingThatMisleadsSpark(t *testing.T) {
	var content bytes.Buffer
	enc := newEncoder(&content, keyOf(1))
	if err := errors.Join(enc.writeGroup(awkward(10)), enc.Close()); err != nil {
		t.Fatal(err)
	}
	file := must(parquet.OpenFile(bytes.NewReader(content.Bytes()), int64(content.Len())))
	if id, _ := file.Schema().Lookup("id"); id.Node.Type().String() != "STRING" {
		t.Errorf("id is of the type %v", id.Node.Type())
	}
	if n := len(file.ColumnIndexes()); n > 0 {
		t.Errorf("%d columns have a page index", n)
	}
}

func TestAFileWhoseIDsAreUUIDsStillOpens(t *testing.T) {
	content := must(os.ReadFile("testdata/uuid_ids.parquet"))
	var got string
	err := reading{key: keyOf(1), fields: event.All}.each(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), func(e *event.Event) error {
		got += spelled(e, event.Metadata.Set()|event.Raw.Set())
		return nil
	})
	if err != nil || !strings.Contains(got, `"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21"`) || !strings.Contains(got, `"metadata":{"k":"v"},"raw":"private"`) {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestACiphertextOpensOnlyInItsPlace(t *testing.T) {
	events := awkward(10)
	sealed := must(secrets[0].seal(keyOf(1), events[:5]))
	if secrets[0].open(keyOf(1), events[:5], sealed) != nil {
		t.Error("it does not open in its place")
	}
	if secrets[1].open(keyOf(1), events[:5], sealed) == nil || secrets[0].open(keyOf(1), events[5:], sealed) == nil {
		t.Error("it opens in another column or row group")
	}
}

func TestASortThatSpillsEqualsOneInMemory(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	events := awkward(2000)
	for _, order := range []keyset.Sort{keyset.NewestFirst, keyset.OldestFirstBySeq, keyset.BySeq} {
		s := &sorter{order: order, fields: event.All, limit: 2000}
		for _, i := range rand.New(rand.NewPCG(3, 4)).Perm(len(events)) {
			if err := s.add(t.Context(), &events[i]); err != nil {
				t.Fatal(err)
			}
		}
		if len(s.runs) >= 2*fanIn || s.runs[0].level != 1 {
			t.Errorf("%d runs are open, the first of level %d", len(s.runs), s.runs[0].level)
		}
		if spilled := must(io.ReadAll(io.NewSectionReader(s.runs[0].file, 0, 1<<30))); len(spilled) == 0 || bytes.Contains(spilled, []byte("private")) {
			t.Error("a run is empty, or in clear")
		}
		key := func(e event.Event) keyset.Key { return keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq} }
		want := slices.SortedFunc(slices.Values(events), func(a, b event.Event) int { return order.Compare(key(a), key(b)) })
		err := s.each(t.Context(), func(e *event.Event) error {
			if spelled(e, event.All) != spelled(&want[0], event.All) {
				t.Fatalf("by %s: got %.500s, want %.500s", order, spelled(e, event.All), spelled(&want[0], event.All))
			}
			want = want[1:]
			return nil
		})
		if s.close(); err != nil || len(want) > 0 {
			t.Errorf("by %s: %v, and %d events are left", order, err, len(want))
		}
	}
}
