package files

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/source"
)

func addFiles(f *testing.F) {
	a, b := record("a"), record("b")
	for _, seed := range []string{
		a + "\n" + b, "[" + a + "," + b + "]", `{"Records":[` + a + `],"items":[1]}`, a[:40] + "\n" + b + "\nx", "\xff\xfe{\x00}\x00",
		"title\ntimestamp;action;user\n1772625600;\"a\nb\";5\" disk\n;\n", "time\tevent\r2026-03-04T12:00:00Z\ta\r",
		`{"eventVersion":"1.08","eventTime":"2026-03-04T12:00:00Z","eventSource":"s3","eventName":"Get","eventID":"1","userIdentity":{"arn":"a"}}`,
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","stage":"ResponseComplete","verb":"get","stageTimestamp":"2026-03-04T12:00:00Z"}`,
		`{"op":"u","before":{"id":1},"after":{"id":1},"source":{"table":"t","ts_ms":1772625600000},"ts_ms":1772625600000}` + "\nnull",
		`{"page":{"Events":[{"x":"{\"auditID\":\"1\",\"verb\":\"get\",\"timestamp\":1772625600}"},7]}}`, "\x00\x00" + a + "\x00" + b, `["{\"a\":1}",` + a + "]",
		`{"eventTime":1772625600,"eventSource":"ec2.a","eventName":"StopInstances","requestParameters":{"instancesSet":{"items":[{"instanceId":"i"}]}}}`,
		`{"id":7,"__op":"d","__table":"t","__source_ts_ms":{"long":1772625600000}}`, `{"time":1772625600,"type":"response","request":{"operation":"read","path":"p"},"error":"e"}`,
		"Activity,Date,Start Time,End Time,success\na,2026-03-04,23:00,01:00 UTC,0\n", "time\tactivity\tnote\n1772625600\ta\t\"x\n1772625601\tb\ty\"\n",
		"Operation,AuditData\r\nA,\"{\"\"CreationTime\"\":\"\"2026-03-04T12:00:00\"\"}\"\r\n",
		"2026-03-04 12:00:00 UTC,u,d,1,h,a.1,1,SELECT,t,3/1,0,LOG,00000,\"AUDIT: SESSION,1,1,READ,SELECT,TABLE,t,s\"\n",
		"id,time,activity_type,activity_sequence,context\n0195607c-1111-4000-8000-000000000001,1772625600,a,+1,[1]\n",
	} {
		f.Add(seed)
	}
}

// Every record of any file is accounted for, every event that comes of it is one that a server takes, and
// neither depends on how the bytes arrive.
func FuzzImport(f *testing.F) {
	addFiles(f)
	f.Fuzz(func(t *testing.T, file string) {
		got := preview(t, strings.NewReader(file), Options{})
		if got.Stored != int64(len(got.events)) || (got.Rejected > 0 || got.BadFiles > 0) != (got.reports != "") {
			t.Errorf("%+v, with %d events and the reports %q", got.Summary, len(got.events), got.reports)
		}
		for _, e := range got.events {
			if events, err := event.ParseBatch([]byte(e.Raw)); err != nil || len(events) != 1 || !e.Get("id").Exists() {
				t.Errorf("%s: %v", e.Raw, err)
			}
		}
		slowly := preview(t, iotest.OneByteReader(strings.NewReader(file)), Options{})
		if !slices.EqualFunc(got.events, slowly.events, func(a, b gjson.Result) bool { return a.Raw == b.Raw }) || got.reports != slowly.reports {
			t.Errorf("at once: %+v\na byte at a time: %+v", got, slowly)
		}
	})
}

// Any body is refused with a problem that a caller may see, or becomes events that the server takes.
func FuzzConvert(f *testing.F) {
	addFiles(f)
	f.Fuzz(func(t *testing.T, body string) {
		o := Options{Options: source.Options{Zone: time.UTC, DefaultTime: time.Unix(1, 0)}}
		batch, err := Convert(t.Context(), []byte(body), o, func(int) error { return nil })
		if err != nil && problem.CodeOf(err) == "" || len(batch.Derived) != len(batch.Events) {
			t.Fatalf("%v, with %+v", err, batch)
		}
		for _, e := range batch.Events {
			if events, err := event.ParseBatch(e); err != nil || len(events) != 1 {
				t.Errorf("%s: %v", e, err)
			}
		}
	})
}

// Whatever JSON a record has in it, the file is cut where encoding/json would cut it.
func FuzzImportFindsTheEndsOfRecords(f *testing.F) {
	for _, seed := range []string{`"\\"`, `"}\"]"`, "[\n{},\n{}\n]", "{\"items\":\n[\n{\"Records\":[]}]}", "{\"a\":\n{}}", "1e400"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		one := `{"timestamp":"2026-03-04T12:00:00Z","context":` + value + `,"activity_type":"a"}`
		var want bytes.Buffer
		if _, err := event.ParseBatch([]byte(one)); err != nil || json.Compact(&want, []byte(value)) != nil || want.String() == "null" {
			return
		}
		for _, file := range []string{one + one, one + "\n" + one, "[" + one + ",\n" + one + "]", `{"Records":[` + one + "," + one + "]}"} {
			if got := preview(t, strings.NewReader(file), Options{}); got.types != "aa" || got.events[1].Get("context").Raw != want.String() {
				t.Fatalf("%s gave %+v", file, got)
			}
		}
	})
}

// A cell that encoding/csv has written arrives whole but for the space around it, and costs no other row.
func FuzzImportKeepsCells(f *testing.F) {
	for _, seed := range []string{"a,b", `5" disk`, "a\nb", "a\r\nb", "\x00", " é;\t|", "\n{\"a\":1}\n"} {
		f.Add(seed, uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, cell string, separator uint8) {
		if !utf8.ValidString(cell) || len(cell) > 150 {
			return
		}
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma = rune(",;\t|"[separator%4])
		if err := w.WriteAll([][]string{{"timestamp", "error_code", "activity_type"}, {"1772625600", cell, "a"}, {"1772625601", "", "b"}}); err != nil {
			t.Fatal(err)
		}
		want := strings.TrimSpace(cell)
		if got := preview(t, strings.NewReader(file.String()), Options{Quotes: CSVQuotes}); got.types != "ab" || got.events[0].Get("error_code").Str != want {
			t.Errorf("%q gave %+v", file.String(), got)
		}
	})
}
