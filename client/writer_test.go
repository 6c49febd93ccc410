package client_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

// records returns n events as JSON, and their ids.
func records(n int) (lines []string, ids []uuid.UUID) {
	for i := range n {
		ids = append(ids, uuid.UUID{1, byte(i)})
		lines = append(lines, fmt.Sprintf("{\"activity_type\":\"A\",\n\"id\":\"%s\",\"timestamp\":\"2026-03-04T00:00:00Z\"}\n", ids[i]))
	}
	return lines, ids
}

func newWriter(t *testing.T, handler http.HandlerFunc, options client.WriterOptions) *client.Writer {
	t.Helper()
	if options.Linger == 0 {
		options.Linger = time.Hour
	}
	w, err := dial(t, handler).NewWriter(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// write gives the lines to w, through one reused buffer, and closes it.
func write(w *client.Writer, lines []string) (client.Totals, error) {
	var buffer []byte
	for i, line := range lines {
		if buffer = append(buffer[:0], line...); w.Write(buffer, client.Origin{File: "in.json", Line: int64(i + 1)}) != nil {
			break
		}
	}
	return w.Close()
}

func TestWriterKeepsOrderWithinItsLimits(t *testing.T) {
	lines, want := records(50)
	size := len(lines[0]) // with its line break, which is what a comma takes in a batch
	for name, test := range map[string]struct {
		options  client.WriterOptions
		store    *fakeStore
		requests int
		totals   client.Totals
	}{
		"by count":        {client.WriterOptions{BatchEvents: 7}, &fakeStore{}, 8, client.Totals{Accepted: 50}},
		"by bytes":        {client.WriterOptions{BatchBytes: 10*size + 1}, &fakeStore{}, 5, client.Totals{Accepted: 50}},
		"one byte less":   {client.WriterOptions{BatchBytes: 10 * size}, &fakeStore{}, 6, client.Totals{Accepted: 50}},
		"a lost answer":   {client.WriterOptions{BatchEvents: 10}, &fakeStore{loseAnswers: 1}, 6, client.Totals{Accepted: 40, Duplicates: 10}},
		"a smaller proxy": {client.WriterOptions{}, &fakeStore{proxyLimit: 20 * size}, 7, client.Totals{Accepted: 50}},
	} {
		totals, err := write(newWriter(t, test.store.serve, test.options), lines)
		if ids, bodies := test.store.stored(); err != nil || totals != test.totals || !slices.Equal(ids, want) || len(bodies) != test.requests {
			t.Errorf("%s: %+v, %v; %d stored in %d requests", name, totals, err, len(ids), len(bodies))
		}
	}
}

func TestWriterNamesTheBadRecord(t *testing.T) {
	lines, ids := records(12)
	for bad, test := range map[string]struct {
		want   error
		cause  string
		stored int // before the Writer stops
	}{
		strings.Replace(lines[6], "2026", "year", 1): {client.ErrInvalid, "timestamp must be", 4},
		`{"activity_type":"A"}`:                      {client.ErrInvalid, "no id", 6},
		`{"id":null}`:                                {client.ErrInvalid, "not a UUID", 6},
		lines[6] + "," + lines[6]:                    {client.ErrInvalid, "text follows", 6},
		lines[6][:20]:                                {client.ErrInvalid, "cut short", 6},
		strings.Repeat("x", event.MaxBytes+1):        {client.ErrTooLarge, "limit", 6},
	} {
		input := slices.Replace(slices.Clone(lines), 6, 7, bad)
		store := new(fakeStore)
		totals, err := write(newWriter(t, store.serve, client.WriterOptions{BatchEvents: 4}), input)
		if got, _ := store.stored(); !errors.Is(err, test.want) || !strings.HasPrefix(err.Error(), "in.json:7: ") ||
			!strings.Contains(err.Error(), test.cause) || !slices.Equal(got, ids[:test.stored]) || totals.Accepted != int64(test.stored) {
			t.Errorf("%s: %+v, %v; %d stored", test.cause, totals, err, len(got))
		}

		store = new(fakeStore)
		totals, err = write(newWriter(t, store.serve, client.WriterOptions{BatchEvents: 4, Reject: func(text []byte, cause *client.RecordError) error {
			if string(text) != strings.TrimSpace(bad) || cause.Origin.Line != 7 {
				t.Errorf("rejected %.200s: %v", text, cause)
			}
			return nil
		}}), input)
		if got, _ := store.stored(); err != nil || totals != (client.Totals{Accepted: 11, Rejected: 1}) || !slices.Equal(got, slices.Concat(ids[:6], ids[7:])) {
			t.Errorf("%s, with Reject: %+v, %v", test.cause, totals, err)
		}
	}
}

func TestWriterBlamesOnlyWhatTheServerNames(t *testing.T) {
	lines, _ := records(3)
	for _, test := range []struct {
		status int
		items  []client.ItemError
		line   int64
	}{
		{409, []client.ItemError{{Index: 2}, {Index: 1}}, 2},
		{413, []client.ItemError{{Index: 2}}, 3},
		{413, nil, 1}, // split down to one event
		{422, []client.ItemError{{Index: 3}}, 0},
		{403, nil, 0},
	} {
		w := newWriter(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, test.status, "code", test.items...) }, client.WriterOptions{})
		_, err := write(w, lines)
		var line int64
		if record, ok := errors.AsType[*client.RecordError](err); ok {
			line = record.Origin.Line
		}
		if refused, ok := errors.AsType[*client.Error](err); !ok || refused.Status != test.status || line != test.line {
			t.Errorf("%d %v: %v", test.status, test.items, err)
		}
	}
}

func TestWriterSendsWhatLingers(t *testing.T) {
	lines, _ := records(1)
	store, arrived := new(fakeStore), make(chan struct{})
	w := newWriter(t, func(w http.ResponseWriter, r *http.Request) {
		store.serve(w, r)
		close(arrived)
	}, client.WriterOptions{Linger: time.Millisecond})
	if err := w.Write([]byte(lines[0]), client.Origin{}); err != nil {
		t.Fatal(err)
	}
	<-arrived
	if err := w.Flush(); err != nil || w.Totals().Accepted != 1 {
		t.Errorf("Flush: %v, with %+v", err, w.Totals())
	}
	if _, err := w.Close(); err != nil || w.Write([]byte(lines[0]), client.Origin{}) == nil {
		t.Errorf("Close gave %v, or a closed Writer took an event", err)
	}
}

func TestWriterWithSeveralInFlight(t *testing.T) {
	lines, _ := records(6)
	store := new(fakeStore)
	var open sync.WaitGroup
	open.Add(3)
	totals, err := write(newWriter(t, func(w http.ResponseWriter, r *http.Request) {
		open.Done()
		open.Wait() // no request is answered until all three are open
		store.serve(w, r)
	}, client.WriterOptions{BatchEvents: 2, InFlight: 3}), lines)
	if err != nil || totals.Accepted != 6 {
		t.Errorf("%+v, %v", totals, err)
	}
}

func TestAFramedWriterLeavesSyntaxToTheServerUntilThatFindsAFault(t *testing.T) {
	lines, ids := records(12)
	for i := 3; i < 9; i++ {
		lines[i] = strings.Replace(lines[i], `"2026-03-04T00:00:00Z"`, "NaN", 1)
	}
	store := new(fakeStore)
	totals, err := write(newWriter(t, store.serve, client.WriterOptions{Framed: true, Reject: func([]byte, *client.RecordError) error { return nil }}), lines)
	got, bodies := store.stored()
	if err != nil || totals.Rejected != 6 || !slices.Equal(got, slices.Concat(ids[:3], ids[9:])) || len(bodies) != 2 || !strings.Contains(bodies[0], "NaN") {
		t.Errorf("%+v, %v; %d stored in %d requests", totals, err, len(got), len(bodies))
	}
}

func TestWriterTellsAReplayedEventFromARivalForItsID(t *testing.T) {
	lines, _ := records(3)
	rival := strings.Replace(lines[0], `"A"`, `"B"`, 1)
	store := new(fakeStore)
	if _, err := write(newWriter(t, store.serve, client.WriterOptions{}), lines[:1]); err != nil {
		t.Fatal(err)
	}
	oneVerdict := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte(`"B"`)) {
			store.serve(w, r)
			return
		}
		var copies []client.ItemError
		events, _ := event.ParseBatch(body)
		for i := range events {
			if events[i].ID == (uuid.UUID{1, 0}) {
				copies = append(copies, client.ItemError{Index: i})
			}
		}
		refuse(w, http.StatusConflict, "id_conflict", copies...)
	}
	var rejected []int64
	totals, err := write(newWriter(t, oneVerdict, client.WriterOptions{Reject: func(_ []byte, cause *client.RecordError) error {
		rejected = append(rejected, cause.Origin.Line)
		return nil
	}}), []string{rival, lines[1], lines[0], rival, lines[2], lines[0]})
	if err != nil || totals != (client.Totals{Accepted: 2, Duplicates: 2, Rejected: 2}) || !slices.Equal(rejected, []int64{1, 4}) {
		t.Errorf("%+v, %v; the lines %v were rejected", totals, err, rejected)
	}
}
