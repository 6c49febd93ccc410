package source

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

func newMapper(t *testing.T, rules ...string) *Mapper {
	t.Helper()
	m, err := NewMapper(Options{Map: rules})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mustMap(t *testing.T, m *Mapper, record string) gjson.Result {
	t.Helper()
	e, err := m.MapAt([]byte(record), Place{})
	if err != nil {
		t.Fatalf("%s: %v", record, err)
	}
	return gjson.ParseBytes(e.JSON)
}

// fields returns all of an event but its id, its timestamp and raw.
func fields(e gjson.Result) string {
	var members []string
	for name, value := range e.ForEach {
		if name.Str != "id" && name.Str != "timestamp" && name.Str != "raw" {
			members = append(members, name.Raw+":"+value.Raw)
		}
	}
	return strings.Join(members, ",")
}

const (
	noon      = "2026-03-04T12:00:00.000000Z"
	trailCall = `{"eventVersion":"1.10","eventTime":"2026-03-04T12:00:00Z","eventSource":"kms.amazonaws.com","eventName":"Decrypt",` +
		`"awsRegion":"eu-west-1","requestID":"r-1","eventID":"e-1","requestParameters":{"bytes":12.0,"serial":9007199254740993},` +
		`"userIdentity":{"type":"IAMUser","arn":"arn:aws:iam::1:user/ops","principalId":"P1","userName":"ops"},"sourceIPAddress":"192.0.2.9",` +
		`"errorCode":"AccessDenied","resources":[{"type":"AWS::KMS::Key","ARN":"arn:key/1"},{"ARN":"arn:key/2"}]}`
)

func TestMappings(t *testing.T) {
	for _, c := range []struct {
		name, record, want string
		rules              []string
		noRaw              bool
	}{
		{name: "CloudTrail failure", record: trailCall,
			want: `"activity_id":"e-1","activity_type":"Decrypt","activity_group":"kms.amazonaws.com","outcome":"failure","error_code":"AccessDenied",` +
				`"parent_flow":{"correlation_id":"r-1"},"entity":{"type":"AWS::KMS::Key","id":"arn:key/1"},"actor":{"id":"arn:aws:iam::1:user/ops",` +
				`"actor_type":"IAMUser","name":"ops","context":{"source_ip_address":"192.0.2.9"}},` +
				`"context":{"resources":[{"type":"AWS::KMS::Key","ARN":"arn:key/1"},{"ARN":"arn:key/2"}]},"metadata":{"aws_region":"eu-west-1"}`},
		{name: "CloudTrail service",
			record: `{"eventTime":"2026-03-04T12:00:00Z","eventSource":"s","eventName":"Put","userIdentity":{"arn":"","invokedBy":"logs"},"errorCode":null}`,
			want:   `"activity_type":"Put","activity_group":"s","outcome":"success","actor":{"id":"logs"}`},
		{name: "CloudTrail failed sign-in",
			record: `{"eventTime":"2026-03-04T12:00:00Z","eventSource":"s","eventName":"ConsoleLogin","userIdentity":{"principalId":"P"},"responseElements":{"ConsoleLogin":"Failure"}}`,
			want:   `"activity_type":"ConsoleLogin","activity_group":"s","outcome":"failure","actor":{"id":"P"}`},
		{name: "Kubernetes refusal",
			record: `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","stage":"ResponseComplete","verb":"get","user":{"username":"ci"},"objectRef":{"resource":"secrets","namespace":"web","name":"tls"},` +
				`"responseStatus":{"code":400},"requestReceivedTimestamp":"2026-03-04T11:00:00Z","stageTimestamp":"2026-03-04T12:00:00Z"}`,
			want: `"activity_type":"get","activity_status":"ResponseComplete","outcome":"failure","error_code":"400","parent_flow":{"correlation_id":"a"},` +
				`"entity":{"type":"secrets","id":"web/tls"},"actor":{"id":"ci"},"metadata":{"namespace":"web"}`},
		{name: "Kubernetes request, old style",
			record: `{"kind":"Event","apiVersion":"audit.k8s.io/v1beta1","auditID":"a","stage":"RequestReceived","verb":"get","objectRef":{"resource":"nodes","name":"n1"},"timestamp":"2026-03-04T12:00:00Z"}`,
			want:   `"activity_type":"get","activity_status":"RequestReceived","outcome":"pending","parent_flow":{"correlation_id":"a"},"entity":{"type":"nodes","id":"n1"}`},
		{name: "CloudEvents, whose UUID is not ours",
			record: `{"specversion":"1.0","id":"0195607c-1111-7000-8000-000000000001","type":"made","source":"/shop","subject":"o/1","time":"2026-03-04T13:00:00+01:00","data":{"card":1}}`,
			want:   `"activity_id":"0195607c-1111-7000-8000-000000000001","activity_type":"made","entity":{"id":"o/1"},"actor":{"id":"/shop"}`},
		{name: "Debezium update",
			record: `{"schema":{},"payload":{"op":"u","ts_ms":1772625999000,"before":{"id":9007199254740993,"n":1},"after":{"id":9007199254740993,"n":2},` +
				`"source":{"ts_ms":1772625600000,"db":"shop","table":"stock","txId":7},"transaction":{"id":"7:99"}}}`,
			want: `"activity_type":"update","activity_group":"shop","outcome":"success","parent_flow":{"correlation_id":"7"},"entity":{"type":"stock",` +
				`"id":"9007199254740993","before_value":{"id":9007199254740993,"n":1},"after_value":{"id":9007199254740993,"n":2}}`},
		{name: "Debezium delete with a named key", rules: []string{"entity.id=after.sku"},
			record: `{"op":"d","ts_ms":1772625600000,"before":{"sku":"A"},"after":null,"source":{"ts_ms":0,"table":"stock"}}`,
			want:   `"activity_type":"delete","outcome":"success","entity":{"type":"stock","id":"A","before_value":{"sku":"A"}}`},
		{name: "Debezium MongoDB",
			record: `{"op":"r","after":"{\"_id\": {\"$oid\": \"ab\"}}","source":{"ts_ms":1772625600000,"collection":"c"}}`,
			want:   `"activity_type":"snapshot","outcome":"success","entity":{"type":"c","id":"ab","after_value":{"_id":{"$oid":"ab"}}}`},
		{name: "other JSON",
			rules:  []string{"timestamp=@at", "activity_type=what", "entity.id=on[1].id", "outcome=end.word", "metadata.Team=a.b", "actor.id=who"},
			record: `{"@at":1772625600000,"what":"x","on":[{"id":1},{"id":2}],"end":{"word":"DENIED"},"a.b":"t","who":{"mail":"m"},"context":{"secret":1}}`,
			want:   `"activity_type":"x","activity_status":"DENIED","outcome":"failure","entity":{"id":"2"},"metadata":{"Team":"t"}`},
		{name: "our own, respelled", noRaw: true,
			record: `{"Timestamp":"2026-03-04 12:00:00 UTC","activityType":"A","activityId":40,"activitySequence":"4.0","outcome":"Success","entity_id":"e",` +
				`"parentFlow":{"flowType":"F","correlationId":"c"},"targetFlow":null,"actor":{"type":"T","actorId":"u"},"context":{"k":1,"k":1e999},"metadata":{"n":1}}`,
			want: `"activity_id":"40","activity_type":"A","activity_sequence":4,"outcome":"success","parent_flow":{"type":"F","correlation_id":"c"},` +
				`"entity":{"id":"e"},"actor":{"id":"u","actor_type":"T"},"context":{"k":1,"k":1e999},"metadata":{"n":"1"}`},
		{name: "our own, with a placeholder id", record: `{"id":"system-generated","timestamp":"2026-03-04T12:00:00Z","activity_type":"A"}`, want: `"activity_type":"A"`},
		{name: "our own, with event_date alone", record: `{"event_date":"2026-03-04T12:00:00Z","activity_type":"A"}`, want: `"activity_type":"A"`},
		{name: "our own, with event_date too", record: `{"event_date":"2026-01-01","timestamp":"2026-03-04T12:00:00Z","activity_type":"A"}`, want: `"activity_type":"A"`},
		{name: "our own, with an unknown key inside", record: `{"timestamp":"2026-03-04T12:00:00Z","activity_type":"A","actor":{"mail":"m"}}`, want: `"activity_type":"A"`},
		{name: "our own, with a field twice", record: `{"timestamp":"2026-03-04T12:00:00Z","activity_type":"A","activityType":"B"}`, want: `"activity_type":"A"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := mustMap(t, newMapper(t, c.rules...), c.record)
			if got := fields(e); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			at, isV7 := event.IDTime(uuid.MustParse(e.Get("id").Str))
			if e.Get("timestamp").Str != noon || at.String() != noon || !isV7 {
				t.Errorf("timestamp %s and an id of %s; want both at noon", e.Get("timestamp"), at)
			}
			if raw := e.Get("raw").Raw; c.noRaw && raw != "" || !c.noRaw && raw != c.record {
				t.Errorf("raw is %s", raw)
			}
		})
	}
}

func TestAnExportedEventLosesOnlyWhatTheServerAssigns(t *testing.T) {
	const sent = `{"id":"0195607c-1111-4000-8000-000000000001","timestamp":"` + noon + `","activity_type":"A","activity_group":"","raw":[1]`
	if got := mustMap(t, newMapper(t), sent+`,"seq":4,"received_at":"`+noon+`"}`).Raw; got != sent+"}" {
		t.Errorf("got %s", got)
	}
}

func TestIDsFollowTheWholeRecordAndNotItsSpelling(t *testing.T) {
	id := func(old, replacement string) string {
		if !strings.Contains(trailCall, old) {
			t.Fatalf("the record has no %s", old)
		}
		return mustMap(t, newMapper(t), strings.Replace(trailCall, old, replacement, 1)).Get("id").Str
	}
	// Logs that are already stored depend on this very value.
	const want = "019cb8b8-1e00-7fe2-aca9-b97d68d09c54"
	for _, same := range [][2]string{
		{"", ""}, {`,`, " ,\r\n\t"}, {`"r-1"`, `"r\u002d1"`}, {`12.0`, `12`}, {`12.0`, `12.000`},
		{`"requestID":"r-1","eventID":"e-1"`, `"eventID":"e-1","requestID":"r-1"`},
	} {
		if got := id(same[0], same[1]); got != want {
			t.Errorf("%q gives %s, want %s", same, got, want)
		}
	}
	for _, other := range [][2]string{{"740993", "740992"}, {"12.0", "120"}, {"12.0", "12.00000000000000000001"}, {`"1.10"`, `"1.1"`}, {"key/2", "key/3"}} {
		if id(other[0], other[1]) == want {
			t.Errorf("%q makes no difference", other)
		}
	}
}

func TestIdenticalRecords(t *testing.T) {
	const row = `{"timestamp":"2026-03-04T12:00:00Z","activity_type":"A"}`
	m := newMapper(t)
	id := func(record string) string { return mustMap(t, m, record).Get("id").Str }
	first, second := id(row), id(row)
	if first == second {
		t.Error("two identical rows are one event")
	}
	if call, again := id(trailCall), id(trailCall); call != again {
		t.Error("a CloudTrail record that came twice is two events")
	}
	m.Restart()
	id(strings.Replace(row, `"A"`, `"B"`, 1))
	if id(row) != first || id(row) != second {
		t.Error("the rows have other ids in a file with one more row above them")
	}
}

func TestRepeatsStayDistinctWhenMemoryIsFull(t *testing.T) {
	r := repeats{counts: make(map[uint64]uint32, maxRemembered), records: maxRemembered}
	for key := range uint64(maxRemembered) {
		r.counts[key] = 1
	}
	first, second := r.distinguish([32]byte{9}), r.distinguish([32]byte{9})
	if first == second || len(r.counts) != maxRemembered {
		t.Errorf("equal: %v, with %d remembered", first == second, len(r.counts))
	}
}

func TestOverlongValuesAreShortenedAndKept(t *testing.T) {
	var shortened []string
	for _, end := range []string{"a", "b"} {
		long := strings.Repeat("é", event.MaxFilterable) + end
		e := mustMap(t, newMapper(t), `{"id":"0195607c-1111-4000-8000-000000000001","timestamp":"`+noon+`","activity_type":"A",`+
			`"entity":{"id":"`+long+`"},"metadata":{"url":"`+long+`"}}`)
		id := e.Get("entity.id").Str
		if len(id) > event.MaxFilterable || !strings.Contains(id, "é…sha256:") || e.Get("metadata.url").Str != id || e.Get("raw.entity.id").Str != long {
			t.Fatalf("got %s", e.Raw)
		}
		shortened = append(shortened, id)
	}
	if shortened[0] == shortened[1] {
		t.Error("two values became one")
	}
}

func TestRefusalsNameTheCauseAndQuoteNothing(t *testing.T) {
	const start = `{"timestamp":"` + noon + `","activity_type":"A",`
	for record, want := range map[string]string{
		`{"name":hidden}`:                        "not valid JSON at column 9",
		"{\"name\":\"hidden\xe9\"}":              "--encoding",
		`"hidden"`:                               "not a JSON object",
		`{"name":"hidden"}`:                      "--map activity_type=PATH",
		`{"activity_type":"hidden"}`:             "timestamp is missing",
		`{"op":"hidden","source":{}}`:            "op is not one of",
		start + `"outcome":"hidden"}`:            "outcome must be one of",
		start + `"activity_sequence":"hidden"}`:  "activity_sequence must be a whole number",
		start + `"activity_sequence":"1,\"a\""}`: "activity_sequence must be a whole number",
		start + `"context":"` + strings.Repeat("hidden", event.MaxBytes/6) + `"}`: "larger than 1 MiB",
	} {
		if _, err := newMapper(t).MapAt([]byte(record), Place{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%.80s: got %v, want %q", record, err, want)
		}
	}
}

func TestSkips(t *testing.T) {
	m := newMapper(t)
	for _, c := range [][2]string{
		{`{"digestStartTime":"a","digestEndTime":"b","logFiles":[]}`, "CloudTrail digest"},
		{`{"schema":null,"payload":null}`, "Debezium tombstone"},
		{`null`, "Debezium tombstone"},
		{`{"ts_ms":1772625600000}`, "Debezium heartbeat"},
		{`{"status":"END","id":"7:99","event_count":2,"data_collections":[]}`, "Debezium transaction marker"},
		{`{"messageType":"CONTROL_MESSAGE","logEvents":[{"message":"Checking health"}]}`, "CloudWatch control message"},
		{`{"@odata.context":"c","value":[]}`, "empty list"},
	} {
		if _, err := m.MapAt([]byte(c[0]), Place{}); !errors.Is(err, Skip(c[1])) {
			t.Errorf("%s: got %v", c[0], err)
		}
	}
}
