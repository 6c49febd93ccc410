package e2e

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// These tests leave open what is accepted. They insist that no input gives a 500, which the harness sees to,
// and that what is accepted can be read.

var oddTexts = []string{
	"", " ", "\x00", "\xff", "'", "%", ".", "0", "-1", "+1", "1e3", "9223372036854775807", "-0s", "-9223372036854775807s", "-400000w",
	"0000-01-01", "9999-12-31", "0000-01-01T00:00:00Z", "0000-01-01T00:00:00+23:59", "9999-12-31T23:59:59.9999999Z",
	"9999-12-31T23:59:59-23:59", "2016-12-31T23:59:60Z", "2026-03-04t09:15:02z", "2026-03-04T09:15:02,5+24:00",
	"ffffffff-ffff-7fff-bfff-ffffffffffff", "00000000-0000-7000-8000-000000000000", "metadata.\x00", strings.Repeat("9", 3000),
}

func TestNoParameterGivesA500(t *testing.T) {
	f := start(t)
	f.add(f.events(10)...)

	names := []string{"metadata.region"}
	for _, parameter := range harness.Spec(t).Paths.Value("/v1/events").Get.Parameters {
		names = append(names, parameter.Value.Name)
	}
	for _, text := range oddTexts {
		for _, name := range names {
			query := url.Values{"sort": {pick(f.generator, "seq", "timestamp", "-timestamp")}, name: {text}}
			res := f.Get("/v1/events?" + query.Encode())
			if res.Status != http.StatusOK && res.Status != http.StatusBadRequest && name != "fingerprint" {
				t.Errorf("%s=%.50q: %v", name, text, res)
			}
		}
		f.Get("/v1/events?" + url.Values{"metadata." + text: {"x"}}.Encode())
		f.Get("/v1/events/x" + url.PathEscape(text))
		f.Post("/v1/events:batchGet", []byte(`{"ids":["`+text+`"]}`))
	}
	for _, id := range []string{"ffffffff-ffff-7fff-bfff-ffffffffffff", "00000000-0000-7000-8000-000000000000"} {
		f.refused(get("/v1/events/"+id), "not_found", id)
	}
}

func TestWhateverIsAcceptedCanBeReadBack(t *testing.T) {
	f := start(t)
	var bodies [][]byte
	for _, text := range oddTexts {
		literal := []byte(`"` + strings.ReplaceAll(text, "\x00", `\u0000`) + `"`)
		for _, path := range []string{"id", "timestamp", "activity_type", "entity.id", "actor.id", "actor.name", "metadata.region"} {
			bodies = append(bodies, bytes.Replace(encode(f.plain(event{path: "HERE"})), []byte(`"HERE"`), literal, 1))
		}
		bodies = append(bodies, bytes.Replace(encode(f.plain(event{"metadata.HERE": "x"})), []byte(`"HERE"`), literal, 1))
	}
	manyKeys := f.plain(nil)
	for _, key := range times(3000, func(int) string { return f.uuid().String() }) {
		manyKeys["metadata."+key] = key
	}
	bodies = append(bodies, encode(manyKeys))
	for range 400 {
		body := encode(f.full())
		at := f.IntN(len(body))
		splice := pick(f.generator, "", `"`, `\`, `\u0000`, `\ud800`, "\xc3", "{", "}", "[", "]", ",", ":", "null", "0", "e9", " ")
		bodies = append(bodies, slices.Concat(body[:at], []byte(splice), body[min(len(body), at+f.IntN(3)):]))
	}

	accepted := map[string][]byte{}
	for _, body := range bodies {
		if res := f.Post("/v1/events", body); res.Status == http.StatusOK {
			accepted[decode[receipt](t, res.Body).IDs[0]] = body
		}
	}
	if len(accepted) < 100 {
		t.Fatalf("only %d of %d bodies were accepted", len(accepted), len(bodies))
	}

	ids := slices.Sorted(maps.Keys(accepted))
	stored := f.all("fields=" + everyField)
	if !sameSet(idsOf(stored), ids) || len(f.batchGet(ids, "id").Missing) != 0 {
		t.Fatalf("%d events were accepted and %d are listed", len(ids), len(stored))
	}
	// What was read is what was sent if the server takes it for a duplicate.
	for _, e := range stored {
		delete(e, "seq")
		delete(e, "received_at")
		if res := f.Do(appending(e)); res.Status != http.StatusOK {
			t.Errorf("%.600s\nwas read back as %.600s\nwhich gets %v", accepted[e["id"]], encode(e), res)
		}
	}
}
