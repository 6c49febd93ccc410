package scope_test

import (
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

var now = time.Date(2026, 3, 9, 2, 30, 0, 0, time.UTC)

func parse(t *testing.T, query string, now time.Time) *scope.Request {
	t.Helper()
	r, err := scope.ParseList(query, now)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return r
}

func TestBounds(t *testing.T) {
	for query, want := range map[string]string{
		"from=-30d":                                  "2026-02-07T02:30:00.000000Z",
		"from=-90m":                                  "2026-03-09T01:00:00.000000Z",
		"from=today":                                 "2026-03-09T00:00:00.000000Z",
		"from=today&timezone=America/New_York":       "2026-03-08T05:00:00.000000Z",
		"from=yesterday&timezone=Asia/Kolkata":       "2026-03-07T18:30:00.000000Z",
		"from=2026-01-01T01:00:00.0000019%2B01:00":   "2026-01-01T00:00:00.000001Z",
		"from=2018-11-04&timezone=America/Sao_Paulo": "2018-11-04T03:00:00.000000Z", // midnight was skipped
		"from=2024-03-31&timezone=Asia/Beirut":       "2024-03-30T22:00:00.000000Z", // likewise, east of UTC
		"from=2024-11-03&timezone=America/Havana":    "2024-11-03T04:00:00.000000Z", // midnight came twice
		"from=2021-10-29&timezone=Asia/Amman":        "2021-10-28T21:00:00.000000Z", // likewise
	} {
		if got := parse(t, query, now).From.String(); got != want {
			t.Errorf("%s: from is %s, want %s", query, got, want)
		}
	}
}

func TestRefusalsNameTheParameter(t *testing.T) {
	for query, want := range map[string]string{
		"limit=201": "limit", "limit=-1": "limit", "limit=%2B1": "limit", "limit=": "limit is empty", "limit=1&limit=1": "limit is given 2",
		"Limit=1": "Limit", "entity_id=": "entity_id is empty", "entity_id=%ff": "UTF-8", "a;b": "malformed", "entity_id=%zz": "malformed",
		"metadata.=x": "metadata.", "outcome=failed": "outcome", "outcome=success,failure": "repeat", "sort=id": "sort",
		"from=2026-03-04T09:15:02": "from", "to=2026-03-04T09:15:02+01:00": "%2B", "from=-d": "from", "from=-99999999999d": "from",
		"from=today&to=yesterday": "after to", "timezone=Local": "timezone", "timezone=right/UTC": "timezone", "timezone=../x": "timezone",
		"after_seq=1": "sort=seq", "sort=seq&after_seq=2&as_of=1": "above as_of", "fingerprint=x&as_of=1": "fingerprint",
		"fingerprint=" + strings.Repeat("A", 27): "needs the as_of", "fields=id,": "fields", "log=other": "log", "include_total=1": "include_total",
		"actor_id=" + strings.Repeat("x", 1025): "actor_id", strings.Repeat("actor_id=x&", 201): "more than 200",
	} {
		_, err := scope.ParseList(query, now)
		if problem.CodeOf(err) != problem.InvalidParameter || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want a refusal with %q", query, err, want)
		}
	}
}

func TestHashIsTheWalk(t *testing.T) {
	const first = "from=-1d&to=2027-01-01&actor_id=a&actor_id=b"
	walk := parse(t, first, now).Hash("events")
	later := "actor_id=b&actor_id=a&actor_id=b&to=2027-01-01T00:00:00Z&from=-1d&limit=7&fields=id&include_total=false&sort=-timestamp&cursor=x"
	if parse(t, later, now.AddDate(2, 0, 0)).Hash("events") != walk {
		t.Error("a later page of the walk has another hash")
	}
	for _, other := range []string{
		first + "&sort=timestamp", first + "&log=system", first + "&actor_id=c", first + "&retained_only=true", first + "&timezone=Asia/Tokyo",
		"from=-2d&to=2027-01-01&actor_id=a&actor_id=b", "from=-1d&to=2027-01-01&actor_id=a,b", "from=-1d&to=2027-01-01&entity_id=a&entity_id=b",
	} {
		if parse(t, other, now).Hash("events") == walk {
			t.Errorf("%s has the hash of %s", other, first)
		}
	}
}

func TestUnimplied(t *testing.T) {
	pin := parse(t, "metadata.partner=a&metadata.partner=b&entity_type=Car", now).Filter.Params()
	for query, inside := range map[string]bool{
		"metadata.partner=a&entity_type=Car&outcome=failure":     true,
		"metadata.partner=b&metadata.partner=a&entity_type=Car":  true,
		"metadata.partner=a&metadata.partner=c&entity_type=Car":  false,
		"metadata%5Bpartner%5D=a&entity_type=Car":                true,
		"metadata[partner]=c&metadata.partner=a&entity_type=Car": false,
		"metadata.partner=a":                 false,
		"metadata.Partner=a&entity_type=Car": false,
	} {
		if got := pin.Unimplied(parse(t, query, now).Filter.Params()) == nil; got != inside {
			t.Errorf("%s is inside the pin: %v, want %v", query, got, inside)
		}
	}
}
