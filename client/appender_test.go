package client_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/source/files"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 1999, time.UTC)

func openFile(t *testing.T, path string) *client.File {
	t.Helper()
	file, err := client.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestLocalAppendersRefuseWhatAServerWould(t *testing.T) {
	path, memory := filepath.Join(t.TempDir(), "events.ndjson"), new(client.Memory)
	good := client.Event{Timestamp: noon, ActivityType: "A"}
	for _, to := range []client.Appender{memory, openFile(t, path)} {
		for want, bad := range map[error]client.Event{
			client.ErrInvalid:  {Timestamp: noon},
			client.ErrTooLarge: {Timestamp: noon, ActivityType: "A", ActivityID: strings.Repeat("x", 1<<20)},
		} {
			if _, err := to.Append(t.Context(), good, bad); !errors.Is(err, want) {
				t.Errorf("%T: got %v, want %v", to, err, want)
			}
		}
	}
	if text, err := os.ReadFile(path); err != nil || len(text) > 0 || len(memory.Events()) > 0 {
		t.Errorf("refused calls left %q and %v (%v)", text, memory.Events(), err)
	}
}

func TestMemoryTellsDuplicatesFromConflicts(t *testing.T) {
	var m client.Memory
	first := client.Event{ID: uuid.New(), Timestamp: noon, ActivityType: "A", ActivityStatus: "ok", Raw: json.RawMessage(`{"n":1.10,"n":2}`)}
	other := client.Event{Timestamp: noon, ActivityType: "B"}
	if got, err := m.Append(t.Context(), first, first); err != nil || got.Accepted != 1 || got.Duplicates != 1 {
		t.Fatal(got, err)
	}
	changed := first
	changed.ActivityType = "C"
	if _, err := m.Append(t.Context(), other, changed); !errors.Is(err, client.ErrConflict) {
		t.Fatal(err)
	}
	got, err := m.Append(t.Context(), first, other)
	events := m.Events()
	if err != nil || got.Accepted != 1 || got.AsOf != 2 || len(events) != 2 || events[1].ID != got.IDs[1] || events[1].Seq != 2 {
		t.Fatal(got, err, events)
	}
	if e := events[0]; e.Outcome != "success" || e.Timestamp.Nanosecond() != 1000 || string(e.Raw) != string(first.Raw) {
		t.Errorf("stored as %+v", e)
	}
}

func TestFileCanBeImportedAfterACrashAtAnyByte(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.ndjson")
	e := client.Event{Timestamp: noon, ActivityType: "é\n", Context: json.RawMessage("{\n\"a\": [true, 1.5]}")}
	if _, err := openFile(t, path).Append(t.Context(), e, e); err != nil {
		t.Fatal(err)
	}
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for size := len(whole) / 2; size <= len(whole); size++ {
		if err := os.WriteFile(path, whole[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		ack, err := openFile(t, path).Append(t.Context(), e)
		if err != nil {
			t.Fatal(err)
		}
		inputs, _, _ := files.Find([]string{path}, nil)
		var out strings.Builder
		got, err := files.Preview(t.Context(), &out, inputs, files.Options{Report: func(err error) { t.Error(size, err) }})
		if want := int64((size+1)/(len(whole)/2) + 1); err != nil || got.Stored != want || !strings.Contains(out.String(), ack.IDs[0].String()) {
			t.Fatalf("cut at %d: %+v, %v; want %d events", size, got, err, want)
		}
	}
}

func TestSettledWaitsForEveryEarlierBatch(t *testing.T) {
	lines, ids := records(5)
	release := make(chan struct{})
	w := newWriter(t, func(w http.ResponseWriter, r *http.Request) {
		var events []client.Event
		if err := json.NewDecoder(r.Body).Decode(&events); err != nil || events[0].ID == ids[0] {
			<-release
		}
		reply(w, http.StatusOK, client.Appended{Accepted: len(events), IDs: idsOf(events)})
	}, client.WriterOptions{BatchEvents: 2, InFlight: 2})
	for _, line := range lines {
		if err := w.Write([]byte(line), client.Origin{}); err != nil {
			t.Fatal(err)
		}
	}
	await := func(accepted, settled int64) {
		for w.Totals().Accepted < accepted {
			time.Sleep(time.Millisecond)
		}
		for got, _ := w.Settled(); got != settled; got, _ = w.Settled() {
			if time.Sleep(time.Millisecond); got > settled {
				t.Errorf("%d are settled, want %d", got, settled)
				return
			}
		}
	}
	await(2, 0)
	close(release)
	await(4, 4)
	if _, err := w.Close(); err != nil {
		t.Fatal(err)
	}
	await(5, 5)
}
