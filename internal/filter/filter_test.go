package filter

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
)

func parse(t testing.TB, query string) Filter {
	t.Helper()
	params := url.Values{Parameter: {query}}
	if plain, ok := strings.CutPrefix(query, "?"); ok {
		params, _ = url.ParseQuery(plain)
	}
	f, err := Parse(params)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return f
}

func sample(t testing.TB) *event.Event {
	events, err := event.ParseBatch([]byte(`{"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21","timestamp":"2026-03-04T09:15:02Z",
		"activity_type":"DeleteObject","outcome":"failure","activity_sequence":3,"error_code":"",
		"target_flow":{"type":"PRICING","correlation_id":"f-1"},
		"actor":{"id":"u-7","name":"Jos\u00e9 \"Pepe\"","context":{"ip":"192.0.2.1"}},
		"entity":{"id":"a*b.csv","before_value":{"price":1.0,"tags":["a"],"a.b":1},"after_value":"{\"price\": 1, \"tags\": [\"b\"]}"},
		"context":{"duration_ms":500.50,"big":9007199254740993,"error":"Request TIMED out","name":"\u00c9mile","ok":true,"none":null,"code":"404",
			"at":"2026-03-04T10:00:00+02:00","inner":"{\"path\":\"a\\/b\",\"n\":[1,2]}","empty":[]},
		"metadata":{"k8s.pod":"p","tries":"10","doc":"{\"x\":1}"},
		"raw":{"resources":[{"ARN":"arn:1"},{"ARN":"arn:2"}],"sourceIPAddress":"192.0.2.1"}}`))
	if err != nil {
		t.Fatal(err)
	}
	events[0].Seq = 12
	return &events[0]
}

// Each row has filters that select the sample, and after "||" those that do not.
var verdicts = []string{
	`actor.id = "u-7" | actor.id=u-7 | actor_id = 'u-7' | outcome = failure || actor.id = "U-7" | actor.id = "u-"`,
	`activity_type = "Delete*" | entity.id = "*.csv" | entity.id = "*b.c*" | activity_type = Delete* | entity.id = "a\*b.csv" || activity_type = "delete*" | entity.id = "\*.csv"`,
	`activity_type != "get" | actor.role != "x" | context.missing != 1 || activity_type != "Del*" | raw.resources.ARN != "arn:1"`,
	`context.duration_ms > 500 | context.duration_ms = 5.005e2 | context.big > 9007199254740992 | context.duration_ms > -1 || context.big = 9007199254740992 | context.error > 5`,
	`metadata.tries > 9 | metadata.tries < "9" | context.code = 404 | context.code >= 400 | context.big = "9007199254740993" || metadata.tries = 10.0`,
	`timestamp >= "2026-03-04T10:15:02+01:00" | context.at < "2026-03-04T09:00:00Z" | seq = 12 | activity_sequence <= 3.0 || timestamp > "2026-03-04T09:15:02Z" | seq < 12`,
	`context.error:"timed out" | context.name:"éMILE" | context:"émile" | context.inner:"a/b" | context:"a/b" | actor.name:"\"pepe" || context:"duration" | context:"u00c9"`,
	`context.ok:* | activity_type:* | metadata:* | actor:* | received_at:* | actor.role:* OR id:* || error_code:* | context.none:* | context.empty:* | entity.type:* | context.error:"\*"`,
	`"timed out" | timed out | delete* | 5D1F0B | pricing | p || "192.0.2.1" | "José" | "out timed" | "2026-03-04T09"`,
	`raw.resources.ARN = "arn:2" | raw:"192.0.2.1" | actor.context.ip = "192.*" | actor.name = "Jos\u00e9*" || raw.ARN = "arn:2" | actor:"José"`,
	`metadata."k8s.pod" = "p" | metadata.k8s.pod = p | metadata.doc.x = 1.0 | context.inner.n = 2 | context.inner.path = "a/b" || metadata."k8s".pod = p`,
	`changed("tags") | changed(tags) | changed() | changed("\"a.b\"") || changed("price") | changed("a.b") | changed("nothing")`,
	`context.ok = true | context.none = null || context.ok = false | context.missing = null | context.none = "null"`,
	`flow_type = PRICING | flow_type = "PR*" | target_flow.type = PRICING | id = 01943C5E-7B2A-7C11-9A3E-5D1F0B6C8E21 || parent_flow.type = PRICING`,
	`outcome = (success OR failure) | outcome != (success OR pending) | context:(timed émile) | seq = (-1 OR 12) || context:(timed AND late) | outcome != (success OR failure)`,
	`-outcome = success | NOT NOT seq = 12 | -(seq = 1 seq = 12) | (seq = 1 AND p) OR timed | NOT(seq = 1) | ANDY OR p || -timed | seq = 12 AND (late OR early)`,
}

func TestAFilterMeansWhatItSays(t *testing.T) {
	e := sample(t)
	for _, row := range verdicts {
		for i, half := range strings.Split(row, " || ") {
			for text := range strings.SplitSeq(half, " | ") {
				if got := parse(t, text).Matches(e); got != (i == 0) || parse(t, "NOT ("+text+")").Matches(e) == got {
					t.Errorf("%s gives %t, or its NOT does too", text, got)
				}
			}
		}
	}
}

func TestAFaultIsNamedWithItsPlace(t *testing.T) {
	// ^ stands before the character that is at fault.
	for marked, hint := range map[string]string{
		`^ `: "empty", `a b ^OR c`: "mixed", `a OR b ^c`: "mixed", `é ^and b`: "capitals", `^AND a`: "before it", `a AND^`: "missing", `NOT^`: "missing",
		`^actor.idd = x`: "actor.id,", `^entity.id.x = 1`: "not a field", `^raw.a[0] = 1`: "through arrays", `^context..a = 1`: "dot", `^error_code`: "is a field",
		`outcome = ^failed`: "success, failure", `outcome ^== failure`: "no operator", `outcome =^`: "missing", `^!a`: "write NOT", `^- a`: "minus",
		`timestamp > ^2026-03-04`: "RFC 3339", `seq = ^x`: "whole number", `activity_sequence > ^x`: "number", `seq:^1`: "not text", `id = ^7`: "UUID",
		`entity.id = arn^:aws`: "quotes", `entity.id = ^"a*b"`: "either end", `entity.id = ^"a"*`: "one pair", `entity.id = ^"C:\dir"`: "backslash",
		`a ^"b`: "not closed", `^(a`: "not closed", `a^)`: "closes none", `^()`: "empty", `outcome = (success^, failure)`: "OR", `a ^&& b`: "AND", `^“a”`: "straight",
		`error_code != ^null`: "error_code:*", `actor_id = ^""`: "NOT actor_id:*", `actor.id:^"system:*"`: "no wildcard", `^"*.csv"`: "no wildcard",
		`writer.site = ^plant-7`: "not its name", `actor = ^x`: "object", `session_id:^x`: "actor.context", `^not(a)`: "capitals", `changed(^a b)`: "one path",
		strings.Repeat("(", MaxLevels) + "^(a" + strings.Repeat(")", MaxLevels+1): "deep",
		strings.Repeat("a ", MaxTerms) + "^a":                                     "terms",
		strings.Repeat("a", MaxBytes) + "^a":                                      "KiB",
	} {
		before, after, _ := strings.Cut(marked, "^")
		_, err := Parse(url.Values{Parameter: {before + after}})
		if e, ok := errors.AsType[*Error](err); !ok || e.Position != len([]rune(before))+1 || !strings.Contains(e.Detail, hint) {
			t.Errorf("%.60s gives %.200v, want a hint at %q", marked, err, hint)
		}
	}
}

func TestAPlainParameterAndItsFilterAreOneCondition(t *testing.T) {
	for plain, text := range map[string]string{
		"?actor_id=b&actor_id=a": `actor.id = a OR actor.id = "b"`, "?flow_type=x&flow_type=y": `flow_type = (y OR x)`,
		"?metadata.a.b=1": `metadata."a.b" = 1`, "?session_id=s": `session_id = s`,
	} {
		if a, b := parse(t, plain).conditions, parse(t, text).conditions; len(b) != 1 || !a[0].implies(b[0]) || !b[0].implies(a[0]) {
			t.Errorf("%s is not %s", text, plain)
		}
	}
}

func TestOneFilterInsideOrOutsideAnother(t *testing.T) {
	for _, c := range []struct{ f, other, want string }{
		{`?entity_id=a1`, `entity.id = "a*" OR outcome = failure`, "inside"},
		{`entity.id = a1 context.n > 5`, `context.n > 5`, "inside"},
		{`seq > 9`, `seq >= 3`, "inside"},
		{`?entity_id=a1`, `entity.id != b`, "inside"},
		{`?entity_id=a1&entity_id=b`, `entity.id = "a*"`, ""},
		{`entity.id = a1 OR outcome = failure`, `?entity_id=a1`, ""},
		{`context.n > 5`, `context.n > "5"`, ""},
		{`context.n > 5`, `context.m > 5`, ""},
		{`NOT entity.id = a`, `?entity_id=a`, ""},
		{`?flow_type=a`, `flow_type != b`, ""},
		{`?flow_type=a`, `parent_flow.type = a`, ""},
		{`?metadata.a=x`, `metadata:"y"`, ""},
		{`?actor_id=u`, `actor.id = v raw:x`, "outside"},
		{`?actor_id=u`, `NOT actor.id = "u*"`, "outside"},
		{`actor.id != u`, `actor.id != u`, "inside"},
		{`actor.id != (u OR v)`, `actor.id != u`, "inside"},
		{`actor.id != u`, `actor.id != (u OR v)`, ""},
		{`a OR (b -(c OR d))`, `a OR (b -(c OR d))`, "inside"},
		{`context:a OR (context:b context:c)`, `context:b OR context:a`, "inside"},
		{`a OR b`, `a OR (b c)`, ""},
		{`?actor_id=u`, `actor.id = v OR raw:x`, ""},
	} {
		f, other := parse(t, c.f), parse(t, c.other)
		if f.Implies(other) != (c.want == "inside") || f.Excludes(other) != (c.want == "outside") {
			t.Errorf("%s: inside %s is %t, and outside %t", c.f, c.other, f.Implies(other), f.Excludes(other))
		}
	}
}

func TestRestrictedValuesAreHidden(t *testing.T) {
	params := url.Values{"session_id": {"s3cret"}, Parameter: {`actor.id = u-7 (raw.ip = ("s3cret*" OR -5) OR actor.name:'s3cret') raw.x:* changed("price")`}}
	f, _ := Parse(params)
	f.Blind(func(value []byte) []byte { return fmt.Appendf(nil, "%x", value) })
	f.Hide(params, func(string) string { return "?" })
	f.Identify(func(parts ...string) { params.Add("identity", strings.Join(parts, " ")) })
	if got := params.Get(Parameter); got != `actor.id = u-7 (raw.ip = ("?" OR "?") OR actor.name:"?") raw.x:* changed("price")` || strings.Contains(params.Encode(), "s3cret") {
		t.Errorf("it shows %v", params)
	}
	if got := fmt.Sprint(f.Restricted()); got != "[actor.name changed(price) raw.ip raw.x session_id]" {
		t.Errorf("it is on record as %s", got)
	}
}

func TestAnErasureLeavesOnlySomeEventsUnjudged(t *testing.T) {
	e := sample(t)
	e.Erase()
	for text, want := range map[string]bool{
		`raw:x`: true, `NOT raw:x`: true, `seq = 12 changed()`: true, `seq = 1 OR session_id = s`: true,
		`seq = 1 raw:x`: false, `seq = 12 OR raw:x`: false, `NOT (seq = 1 raw:x)`: false, `seq = 12`: false,
	} {
		if got := parse(t, text).Unjudged(0).Matches(e); got != want {
			t.Errorf("%s leaves it unjudged: %t", text, got)
		}
	}
	if !parse(t, `seq = 12 OR raw:x`).Unjudged(event.ActorName.Set()).Matches(e) || parse(t, `seq = 1`).Unjudged(event.Raw.Set()).Matches(e) {
		t.Error("a figure on an erased value must count the events that are in scope, and no others")
	}
}

// FuzzParse checks that any text is a filter or a fault with a place, and that hiding values leaves a filter.
func FuzzParse(f *testing.F) {
	for _, row := range verdicts {
		for text := range strings.SplitSeq(strings.ReplaceAll(row, "||", "|"), " | ") {
			f.Add(text)
		}
	}
	e := sample(f)
	f.Fuzz(func(t *testing.T, text string) {
		params := url.Values{Parameter: {text}}
		parsed, err := Parse(params)
		if at, ok := errors.AsType[*Error](err); err != nil {
			if !ok || at.Position < 1 || at.Position > len(text)+1 {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		if opposite, err := Parse(url.Values{Parameter: {"NOT (" + text + ")"}}); err == nil && opposite.Matches(e) == parsed.Matches(e) {
			t.Fatal("it agrees with its NOT")
		}
		parsed.Hide(params, func(string) string { return "" })
		if hidden, err := Parse(params); err == nil && hidden.Fields() != parsed.Fields() {
			t.Fatalf("hidden, it is %s", params.Get(Parameter))
		}
	})
}
