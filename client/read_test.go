package client_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

var errCrash = errors.New("crash")

// stored returns p as a job would have it after a restart.
func stored(t *testing.T, p client.Position) client.Position {
	t.Helper()
	var again client.Position
	data, err := json.Marshal(p)
	if err == nil {
		err = json.Unmarshal(data, &again)
	}
	if err != nil || again != p {
		t.Fatalf("a stored position came back as %+v, %v; want %+v", again, err, p)
	}
	return again
}

func TestWholeReads(t *testing.T) {
	for _, n := range []int{0, 1, 4, 5, 23} {
		for _, sort := range []client.Sort{client.Newest, client.Oldest, client.Seq} {
			log := newLog(n)
			c, options := dial(t, log.serve), []client.ReadOption{client.WithSort(sort), client.WithPageSize(4)}
			want := idsOf(log.matches(url.Values{"sort": {string(sort)}}, n))
			wantReceipt := client.Receipt{Count: int64(n), AsOf: int64(n), Fingerprint: "f" + strconv.Itoa(n)}

			all, err := c.Events(client.Scope{}, options...).All(t.Context())
			if err != nil || !slices.Equal(idsOf(all.Items()), want) || all.Receipt() != wantReceipt {
				t.Fatalf("%d by %s: All = %v, %v", n, sort, all, err)
			}
			if got, pages := len(log.requests()), max((n+3)/4, 1); got != pages {
				t.Errorf("%d requests for %d pages", got, pages)
			}
			raw, err := c.RawEvents(client.Scope{}, options...).All(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for i, e := range all.Items() {
				if text, _ := json.Marshal(e); string(raw.Items()[i].JSON) != string(text) {
					t.Errorf("raw event %s, want %s", raw.Items()[i].JSON, text)
				}
			}
			if count, err := c.Events(client.Scope{}).Count(t.Context()); err != nil || count != int64(n) {
				t.Errorf("Count = %d, %v; want %d", count, err, n)
			}
		}
	}
}

func TestRetainedOnlyAcceptsAPurge(t *testing.T) {
	log := newLog(10)
	log.lie = func(page object, offset int) { page["purged"] = offset == 0 }
	receipt, err := dial(t, log.serve).Events(client.Scope{RetainedOnly: true}, client.WithPageSize(4)).Each(t.Context(), ignore)
	if err != nil || !receipt.Purged || receipt.Count != 10 {
		t.Errorf("Each = %+v, %v", receipt, err)
	}
}

func TestBatchesResumeOnTheirSnapshot(t *testing.T) {
	log := newLog(10)
	log.events[3].Raw = json.RawMessage(`"restricted"`)
	c := dial(t, log.serve)
	var got []client.Event
	var saved client.Position
	var receipt client.Receipt
	for err := errCrash; err != nil; {
		read := c.Events(client.Scope{}, client.WithSort(client.Seq), client.WithPageSize(4-len(got)/4))
		receipt, err = read.Batches(t.Context(), saved, func(items []client.Event, next client.Position) error {
			got, saved = append(got, items...), stored(t, next)
			if text, _ := next.MarshalText(); next.Delivered() != int64(len(got)) || next.Total() != 10 || strings.Contains(decoded(t, text), "restricted") {
				t.Errorf("after %d items the position is %+v", len(got), next)
			}
			log.add(epoch, "LATE")
			return errCrash
		})
		if err != nil && !errors.Is(err, errCrash) {
			t.Fatal(err)
		}
	}
	if !slices.Equal(idsOf(got), idsOf(log.events[:10])) || receipt.Count != 10 {
		t.Errorf("got %d events and the receipt %+v", len(got), receipt)
	}

	for name, other := range map[string]client.CompletenessRead[client.Event]{
		"scope":  c.Events(client.Scope{ActorID: []string{"u"}}, client.WithSort(client.Seq)),
		"sort":   c.Events(client.Scope{}),
		"fields": c.Events(client.Scope{}, client.WithSort(client.Seq), client.WithFields("id")),
		"name":   c.Events(client.Scope{}, client.WithSort(client.Seq)).Named("other"),
	} {
		if _, err := other.Batches(t.Context(), saved, nil); !errors.Is(err, client.ErrPosition) {
			t.Errorf("a read with another %s: %v", name, err)
		}
	}
	text, _ := saved.MarshalText()
	for cut := 1; cut < len(text); cut++ {
		if err := new(client.Position).UnmarshalText(text[:cut]); !errors.Is(err, client.ErrPosition) {
			t.Fatalf("a position cut at %d: %v", cut, err)
		}
	}
	if !stored(t, client.Position{}).IsZero() || saved.IsZero() {
		t.Error("IsZero is wrong")
	}
}

func decoded(t *testing.T, text []byte) string {
	data, err := base64.RawURLEncoding.DecodeString(string(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEachParallel(t *testing.T) {
	const n = 3003
	log := newLog(n - 3)
	for _, wrongClock := range []time.Time{time.Unix(0, 0), epoch.AddDate(73, 0, 0), time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)} {
		log.add(wrongClock.UTC(), "LOGIN")
	}
	c := dial(t, log.serve)
	var mu sync.Mutex
	seen := map[uuid.UUID]int{}
	receipt, err := c.Events(client.Scope{FromText: "-30000d"}).EachParallel(t.Context(), 3, func(e client.Event) error {
		mu.Lock()
		defer mu.Unlock()
		if seen[e.ID]++; len(seen) == 1 {
			log.add(epoch.Add(time.Minute), "LATE")
		}
		return nil
	})
	if err != nil || receipt != (client.Receipt{Count: n, AsOf: n, Fingerprint: "f3003"}) {
		t.Fatalf("EachParallel = %+v, %v", receipt, err)
	}
	for _, e := range log.events[:n] {
		if seen[e.ID] != 1 || len(seen) != n {
			t.Fatalf("event %d came %d times, among %d", e.Seq, seen[e.ID], len(seen))
		}
	}
	walks := 0
	for i, q := range log.requests() {
		if q.Get("limit") == "200" && !q.Has("cursor") {
			walks++
		}
		if i > 0 && (q.Get("from") == "-30000d" || q.Get("as_of") != "3003") {
			t.Errorf("request %d is not fixed in time: %v", i, q)
		}
	}
	if walks < 3 {
		t.Errorf("%d walks for 3 workers", walks)
	}
	if receipt, err := c.Events(client.Scope{ActivityType: []string{"none"}}).EachParallel(t.Context(), 3, nil); err != nil || receipt.AsOf != n+1 {
		t.Errorf("an empty scope: %+v, %v", receipt, err)
	}
}

// Each slice is whole by its own account, but together they lack an event.
func TestParallelSlicesMustAddUp(t *testing.T) {
	log := newLog(1500)
	log.lie = func(page object, _ int) {
		if len(items(page)) == 1 && page["total_in_scope"] == 1500 {
			page["total_in_scope"] = 1501
		}
	}
	_, err := dial(t, log.serve).Events(client.Scope{}).EachParallel(t.Context(), 2, ignore)
	if !errors.Is(err, client.ErrIncomplete) || !strings.Contains(err.Error(), "slices hold 1500") {
		t.Errorf("EachParallel: %v", err)
	}
}

func TestNewRead(t *testing.T) {
	fetch := func(total int64) func(context.Context, string) (client.Page[int], error) {
		return func(_ context.Context, cursor string) (client.Page[int], error) {
			return map[string]client.Page[int]{
				"":     {Items: []int{1, 2}, NextCursor: "more", TotalInScope: &total},
				"more": {Items: []int{3}, TotalInScope: &total},
			}[cursor], nil
		}
	}
	all, err := client.NewRead(fetch(3), cmp.Compare).All(t.Context())
	if err != nil || !slices.Equal(all.Items(), []int{1, 2, 3}) {
		t.Errorf("All = %v, %v", all, err)
	}
	if n, err := client.NewRead(fetch(3), cmp.Compare).Count(t.Context()); n != 3 || err != nil {
		t.Errorf("Count = %d, %v", n, err)
	}
	mustFail(t, client.NewRead(fetch(4), cmp.Compare), client.ErrIncomplete, "after 3 of 4")
	mustFail(t, client.NewRead(fetch(3), nil), client.ErrInvalid, "compare")
	mustFail(t, client.CompletenessRead[int]{}, client.ErrInvalid, "zero CompletenessRead")
}
