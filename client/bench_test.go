package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/keyset"
)

// typicalPage is the nth of so many full pages, of events with the standard fields and about 800 bytes each.
func typicalPage(n, pages int) []byte {
	cursor := "null"
	if n+1 < pages {
		cursor = fmt.Sprintf(`"%d"`, n+1)
	}
	page := fmt.Appendf(nil, `{"next_cursor":%s,"total_in_scope":%d,"as_of":%[2]d,"fingerprint":"f","items":[`, cursor, pages*keyset.MaxLimit)
	for i := n * keyset.MaxLimit; i < (n+1)*keyset.MaxLimit; i++ {
		page = fmt.Appendf(page, `{"id":"01a05a43-fc00-7eea-9416-%012x","timestamp":"2026-09-01T00:00:00.%06dZ","activity_id":"30",`+
			`"activity_type":"ORDER_CHECKED","activity_group":"Checkout","activity_status":"SUCCESS","activity_sequence":3,"outcome":"success",`+
			`"parent_flow":{"type":"PURCHASE","group":"Storefront","correlation_id":"5b1c9e70-11aa-4c3d-8e2f-%012x"},`+
			`"target_flow":{"type":"PAYMENT","group":"Checkout","correlation_id":"%08x-PAYMENT"},"entity":{"type":"Order","id":"ORD-%013d"},`+
			`"actor":{"id":"user-%d","id_type":"USER","actor_type":"CUSTOMER","role":"BUYER"},"context":{"duration_ms":%d},`+
			`"metadata":{"environment":"production","region":"eu-west-1","shop_id":"shop-12","till_id":"till-340","trace_id":"%032x"},`+
			`"seq":%d,"received_at":"2026-09-01T00:00:01.481000Z"},`, i, i, i, i, i, i, i, i, i+1)
	}
	return append(page[:len(page)-1], "]}"...)
}

func BenchmarkDecode(b *testing.B) {
	b.Run("Event", func(b *testing.B) { benchmarkDecode(b, typedForm) })
	b.Run("RawEvent", func(b *testing.B) { benchmarkDecode(b, rawForm) })
	b.Run("reflection", func(b *testing.B) {
		benchmarkPages(b, func(body []byte) error { return json.Unmarshal(body, new(Page[plainEvent]), verbatim) })
	})
}

func benchmarkDecode[T any](b *testing.B, form eventForm[T]) {
	l := list[T]{decode: form.decode}
	benchmarkPages(b, func(body []byte) error {
		return decodeAll(body, func(d *decoder) { l.envelope(d, keyset.MaxLimit, nil) })
	})
}

func benchmarkPages(b *testing.B, decode func([]byte) error) {
	body := typicalPage(0, 1)
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		if err := decode(body); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*keyset.MaxLimit), "ns/event")
}

// BenchmarkWalk is the client's share of a walk: HTTP, decoding and the
// tripwire, against a server that has its pages ready.
func BenchmarkWalk(b *testing.B) {
	pages := make([][]byte, 50)
	for n := range pages {
		pages[n] = typicalPage(n, len(pages))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("cursor"))
		_, _ = w.Write(pages[n])
	}))
	defer server.Close()
	c, err := New(server.URL, "key")
	if err != nil {
		b.Fatal(err)
	}
	events := 0
	for b.Loop() {
		if _, err := c.Events(Scope{}, WithSort(Oldest)).Each(b.Context(), func(Event) error { events++; return nil }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
}
