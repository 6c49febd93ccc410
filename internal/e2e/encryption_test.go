package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestNoRestrictedValueOrKeyIsLeftInClear(t *testing.T) {
	f := start(t)
	visible := f.full().with(event{"activity_type": "visible-in-clear"})
	f.add(f.events(100)...)
	f.add(visible) // alone, so that its values are too short to be compressed
	f.agreeOnAll()

	var refusals []byte
	for _, body := range [][]byte{
		encode(visible.with(event{"actor.name": private})),
		encode(f.full().with(event{"timestamp": "soon"})),
		[]byte(`{"actor":{"name":["private-1"]}}`),
		[]byte(`{"actor":{"context":{"private-1":private-2}}}`),
		[]byte(`{"raw":{"private-1":{"private-2":"private-3\ud800"}}}`),
		[]byte(`{"entity":{"before_value":{"private-1":"private-2`),
		[]byte(`{"raw":{"private-1":` + nested(200) + `}}`),
	} {
		res := f.Post("/v1/events", body)
		if res.Status == http.StatusOK {
			t.Errorf("%.100s was accepted", body)
		}
		refusals = append(refusals, res.Body...)
	}

	database := dump(t, f.site)
	if !holds(database, "visible-in-clear") {
		t.Fatal("the search cannot find even a standard value in the dump")
	}
	for place, text := range map[string][]byte{
		"the dump":            database,
		"the refusals":        refusals,
		"the system log":      encode(f.all("log=system&fields=" + everyField)),
		"the server's output": []byte(f.server.Output()),
	} {
		for _, secret := range []string{private, f.key[len(f.key)-16:], harness.Secret} {
			if holds(text, secret) {
				t.Errorf("%q is in %s: %.600s", secret, place, text)
			}
		}
	}
}

// holds reports whether a text has the value as it is, in hex, or in base64 at any alignment.
func holds(text []byte, value string) bool {
	forms := []string{value, hex.EncodeToString([]byte(value))}
	for skip := range 3 {
		whole := (len(value) - skip) / 3 * 3
		if whole >= 6 {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(value[skip:skip+whole])))
		}
	}
	return slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(text, []byte(form)) })
}

func TestRestrictedValuesOfEveryLengthComeBack(t *testing.T) {
	f := start(t)
	for range 3 {
		f.add(times(400, func(length int) event { return f.plain(event{"actor.name": strings.Repeat("x", length)}) })...)
	}
	f.agreeOnAll()
}

func TestChangingTheSecretRewritesKeysAndNotEvents(t *testing.T) {
	f := start(t)
	events := f.events(50)
	f.add(events...)
	w := f.step(over("fields="+everyField), 7)
	f.server.Stop()
	rows := `SELECT md5(string_agg(xmin::text || chunks::text, '' ORDER BY blob, number)) FROM chunks WHERE log = ` + acmeLog
	before := scalar[string](t, f.site, rows)

	old := f.site
	f.site = old.With("AUDITAPI_SECRET=another secret that is also long enough")
	fails(t, f.site.With("AUDITAPI_OLD_SECRET=a third secret, which was never in use"), "secret", "migrate")
	for range 2 { // A deployment that still has both settings runs it again.
		f.site.With("AUDITAPI_OLD_SECRET=" + harness.Secret).Run("migrate")
	}

	if scalar[string](t, f.site, rows) != before {
		t.Error("the events were rewritten")
	}
	f.site.Run("migrate", "--retire-old-secrets")
	fails(t, old, "secret", serve...)
	f.serve()
	f.log.check(t, f.finish(w))
	if r := f.append(events...); r.Accepted != 0 {
		t.Errorf("events from before the change, sent again: %+v", r)
	}
	f.add(f.full())
	f.agreeOnAll()
}
