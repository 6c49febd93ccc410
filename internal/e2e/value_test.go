package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestStringsAreAnyUnicode(t *testing.T) {
	f := start(t)
	f.storesAndFinds([]string{
		"a", "a\x00", "a\x00b", "\x00", "\x01", "a ", " a", "A", `\u0000`, `\x00`, `"`, `\`, `a'); DROP TABLE events; --`,
		"%", "_", "a,b", "a.b", "a+b", "a&b=c;d", "<b>", "null", "{a,b}", "\t\r\n", "\x7f",
		"\u00e9", "e\u0301", "\u2028", "\ufeff", "\ufffd", "\uffff", "\U0001f600", "\U0010ffff", "\u202eabc",
	})
}

func TestFreeJSONComesBackTokenForToken(t *testing.T) {
	f := start(t)
	for _, text := range []string{
		`{"b":1,"a":2,"b":3}`, `{"":{"":null}}`, `{}`, `[]`, `[null]`, `""`, `false`, `0`, `-0`, `-0.0`, `1.10`, `1E+2`,
		`1e100000`, `123456789012345678901234567890.000000000000000000001`, `9007199254740993`,
		`"\u0000"`, `{"\u0000":"\u0000"}`, `"\u00e9é\/\ud83d\ude00"`, "\"<&>\u2028\"", `" a  b "`, `"null"`,
	} {
		e := f.plain(nil)
		for _, path := range freeJSON {
			e[path] = text
		}
		f.add(e)
	}
	f.agreeOnAll()
	sameEvents(t, "batchGet", f.batchGet(idsOf(f.log), "standard", "restricted").Items, f.log)
}

func TestNullIsAbsentAndAbsentStaysAbsent(t *testing.T) {
	f := start(t)
	for _, rest := range []string{
		`"activity_id":null,"activity_group":null,"activity_status":null,"activity_sequence":null,"error_code":null`,
		`"parent_flow":null,"target_flow":null,"entity":null,"actor":null,"context":null,"metadata":null,"raw":null`,
		`"entity":{"id":null,"before_value":null},"actor":{"name":null,"context":null},"metadata":{"a":null}`,
		`"id":null`,
	} {
		e := f.plain(nil)
		body := fmt.Sprintf(`{"timestamp":%q,"activity_type":"PLAIN","outcome":"success",%s}`, e["timestamp"], rest)
		e["id"] = call[receipt](f.caller, post("/v1/events", []byte(body))).IDs[0]
		f.log.add(e)
	}
	f.agreeOnAll()
}

func TestZeroIsNotAbsent(t *testing.T) {
	f := start(t)
	for _, fields := range []event{
		{"activity_sequence": "0"}, {"activity_sequence": "-9223372036854775808"}, {"activity_sequence": "9223372036854775807"},
		{"activity_id": "", "activity_group": "", "error_code": "", "entity.id": "", "actor.id": "", "actor.name": ""},
		{"metadata.note": "", "parent_flow.correlation_id": ""},
		{"id": "00000000-0000-0000-0000-000000000000"}, {"id": "ffffffff-ffff-ffff-ffff-ffffffffffff"},
	} {
		f.add(f.plain(fields))
	}
	f.agreeOnAll()
	sameEvents(t, "batchGet", f.batchGet(idsOf(f.log), "standard", "restricted").Items, f.log)
}

func TestTimesAreTruncatedToTheMicrosecond(t *testing.T) {
	f := start(t)
	for _, c := range [][2]string{
		{"2026-03-04T09:15:02Z", "2026-03-04T09:15:02.000000Z"},
		{"2026-03-04T00:15:02.5+05:45", "2026-03-03T18:30:02.500000Z"},
		{"2026-12-31T23:59:59.9999999Z", "2026-12-31T23:59:59.999999Z"},
		{"2026-03-04T09:15:02.1234569999999-00:00", "2026-03-04T09:15:02.123456Z"},
		{"1969-12-31T23:59:59.9999999Z", "1969-12-31T23:59:59.999999Z"},
		{"1970-01-01T00:00:00Z", "1970-01-01T00:00:00.000000Z"},
		{"0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000000Z"},
		{"1582-10-10T12:00:00.0000019Z", "1582-10-10T12:00:00.000001Z"},
		{"9999-12-31T23:59:59.999998Z", "9999-12-31T23:59:59.999998Z"},
	} {
		sent, kept := c[0], c[1]
		e := f.plain(event{"timestamp": sent})
		f.append(e)
		f.log.add(e.with(event{"timestamp": kept}))

		next := stamp(instant(kept).Add(time.Microsecond))
		if got := f.all(url.Values{"from": {sent}, "to": {next}}.Encode()); len(got) != 1 || got[0]["id"] != e["id"] {
			t.Errorf("the microsecond from %s holds %v", sent, got)
		}
		if n := f.count(url.Values{"from": {kept}, "to": {sent}}.Encode()); n != 0 {
			t.Errorf("from %s to %s holds %d events", kept, sent, n)
		}
	}
	f.agree("sort=timestamp")
	f.agree("sort=-timestamp")
}

func TestOutcomeIsDerivedFromTheStatus(t *testing.T) {
	f := start(t)
	for status, want := range map[string]string{
		"SUCCESS": "success", "Success": "success", "FAILURE": "failure", "failure": "failure",
		"PENDING": "pending", "no such status": "unknown",
	} {
		e := f.plain(event{"activity_status": status})
		delete(e, "outcome")
		f.append(e)
		f.log.add(e.with(event{"outcome": want}))
	}
	f.add(f.plain(event{"activity_status": "SUCCESS", "outcome": "failure"}))

	f.agreeOnAll()
	for outcome := range strings.FieldsSeq("success failure pending unknown") {
		f.agree("outcome=" + outcome)
	}
}
