package e2e

import (
	"bytes"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const mib = 1 << 20

// sized returns an event whose JSON is exactly so many bytes long.
func (f *fixture) sized(size int, path string) event {
	e := f.plain(event{path: `""`})
	return e.with(event{path: `"` + strings.Repeat("x", size-len(encode(e))) + `"`})
}

// nested returns JSON of the given depth.
func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestTheLimitsOfAnEvent(t *testing.T) {
	f := start(t)
	f.add(f.sized(mib, "context"), f.sized(mib, "raw"))
	f.refused(appending(f.sized(mib+1, "context")), "too_large", "1 MiB")
	f.refused(postLines(ndjson(f.sized(mib+1, "raw"))), "too_large", "1 MiB")

	for _, path := range freeJSON {
		f.add(f.plain(event{path: nested(128)}))
		f.refused(appending(f.plain(event{path: nested(129)})), "invalid_body", path)
	}

	// The limit is in bytes, and random text does not compress to fit an index.
	longest := strings.Join(times(512, func(int) string { return string(rune(0x100 + f.IntN(0x600))) }), "")
	all, query := f.plain(nil), url.Values{}
	for _, filter := range slices.DeleteFunc(slices.Clone(filterNames), func(name string) bool { return name == "outcome" }) {
		for _, path := range filtered(filter) {
			all[path] = longest
			f.refused(appending(f.plain(event{path: longest + "x"})), "invalid_body", path)
		}
		query.Set(filter, longest)
	}
	f.add(all)
	f.agree(query.Encode())
	f.agreeOnAll()
}

func TestTheLimitsOfARequest(t *testing.T) {
	f := start(t)
	events := times(10_001, func(int) event { return f.plain(nil) })
	f.refused(appending(events...), "too_large", "10")
	f.refused(postLines(ndjson(events...)), "too_large", "10")
	if r := f.append(events[:10_000]...); r.Accepted != 10_000 {
		t.Errorf("%d of 10,000 events were accepted", r.Accepted)
	}

	padded := func(size int) []byte {
		body := encode([]event{f.plain(nil)})
		return append(body, bytes.Repeat([]byte(" "), size-len(body))...)
	}
	call[receipt](f.caller, post("/v1/events", padded(32*mib)))
	call[receipt](f.caller, gzipped(post("/v1/events", padded(32*mib))))
	f.refused(post("/v1/events", padded(32*mib+1)), "too_large", "32 MiB")
	f.refused(gzipped(post("/v1/events", padded(32*mib+1))), "too_large", "32 MiB")

	if n := f.count(""); n != 10_002 {
		t.Errorf("the log holds %d events, want 10,002", n)
	}
}

func TestTheLimitsOfAQuery(t *testing.T) {
	f := start(t)
	f.add(f.events(300)...)

	names := times(201, func(i int) string { return "n-" + strconv.Itoa(i) })
	for _, filter := range []string{"entity_id", "correlation_id", "metadata.request"} {
		f.agree(url.Values{filter: names[:200]}.Encode())
		f.refused(get("/v1/events?"+url.Values{filter: names}.Encode()), "invalid_parameter", filter)
	}
	if w := f.step(over(""), 200); len(w.items) != 200 {
		t.Errorf("limit=200 gave %d items", len(w.items))
	}
	f.refused(get("/v1/events?limit=201"), "invalid_parameter", "200")
	f.refused(batchGetting(times(501, func(int) string { return f.uuid().String() })), "invalid_body", "500")
}

func TestTheLimitsOfAnAnswer(t *testing.T) {
	f := start(t)
	for i := range 33 {
		f.add(f.sized(mib, []string{"context", "raw"}[i%2]))
	}

	w := over("sort=seq&after_seq=23&fields=" + everyField)
	if res := f.Do(w.next(maxLimit)); len(res.Body) > 9*mib {
		t.Errorf("a page has %d bytes", len(res.Body))
	}
	if f.step(w, maxLimit); len(w.items) < 7 || w.done() {
		t.Errorf("a page has %d of 10 events of 1 MiB", len(w.items))
	}
	if recorded := recordedIn(t, f.restrictedReads()[0]).IDs; !sameSet(recorded, idsOf(w.items)) {
		t.Errorf("the short page showed %d events and recorded %d", len(w.items), len(recorded))
	}
	f.log.check(t, f.finish(w))

	// Only what is asked for counts.
	if w := f.step(over("fields=activity_type"), maxLimit); !w.done() {
		t.Errorf("a page of small projections stopped at %d items", len(w.items))
	}
	ids := idsOf(f.log)
	sameEvents(t, "small projections", f.batchGet(ids, "activity_type").Items, project(f.log, "activity_type"))

	f.refused(batchGetting(ids[:32], "standard", "restricted"), "too_large", "32 MiB")
	sameEvents(t, "31 MiB", f.batchGet(ids[:31], "standard", "restricted").Items, f.log[:31])
}
