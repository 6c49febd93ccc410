package files

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/auditapi/auditapi/internal/source"
)

type outcome struct {
	Summary
	events           []gjson.Result
	types            string // of the events, joined
	reports, rejects string
}

func preview(t *testing.T, in io.Reader, o Options) outcome {
	t.Helper()
	var events, reports, rejects strings.Builder
	o.Rejects, o.Report = &rejects, func(err error) { fmt.Fprintln(&reports, strings.TrimPrefix(err.Error(), "standard input:")) }
	summary, err := Preview(t.Context(), &events, []Input{standardInput(in)}, o)
	if err != nil || summary.Unconfirmed != 0 {
		t.Fatalf("%v, with %+v", err, summary)
	}
	got := outcome{Summary: summary, reports: reports.String(), rejects: rejects.String()}
	for line := range strings.Lines(events.String()) {
		got.events = append(got.events, gjson.Parse(line))
		got.types += gjson.Get(line, "activity_type").Str
	}
	return got
}

func record(activity string) string {
	return `{"timestamp":"2026-03-04T12:00:00Z","activity_type":"` + activity + `","context":["}]\\","\"{["]}`
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var b strings.Builder
	w := gzip.NewWriter(&b)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestEveryArrangementGivesTheSameEvents(t *testing.T) {
	a, b := record("a"), record("é")
	lines := a + "\n" + b + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	if err != nil {
		t.Fatal(err)
	}
	want := preview(t, strings.NewReader(lines), Options{})
	for name, text := range map[string]string{
		"run together":  a + b,
		"CRLF and BOM":  "\ufeff" + a + "\r\n \r\n" + b,
		"UTF-16":        utf16,
		"gzip, twice":   gzipped(t, a) + gzipped(t, b),
		"array":         "\n[\n" + a + ",\n" + b + "\n]",
		"indented":      gjson.Get("["+a+","+b+"]", "@pretty").Raw,
		"Records":       `{"other":{"Records":[1]},"Records" : [` + a + "," + b + `],"after":["]"]}`,
		"two envelopes": `{"items":[` + a + `]}{"Records":[]}` + "\n" + `{"items":[` + b + `],"next_cursor":null}`,
	} {
		got := preview(t, iotest.OneByteReader(strings.NewReader(text)), Options{})
		same := slices.EqualFunc(got.events, want.events, func(a, b gjson.Result) bool { return a.Raw == b.Raw })
		if got.types != "aé" || !same || got.reports != "" {
			t.Errorf("%s: got %q, %s", name, got.types, got.reports)
		}
	}
}

func TestARecordWithItemsIsNoEnvelope(t *testing.T) {
	const good, bad = `{"items":[{"sku":1}],"activity_type":"a","timestamp":1772625600}`, `{"timestamp":1772625600,"items":[]}`
	if got := preview(t, strings.NewReader(good+bad), Options{}); got.types != "a" || got.rejects != bad+"\n" {
		t.Errorf("got %+v", got)
	}
}

func TestALineCutAnywhereCostsOnlyThatLine(t *testing.T) {
	for whole, n := record("x"), 1; n < len(whole); n++ {
		for _, after := range []string{"b", "bc"} {
			text := record("a") + "\n" + whole[:n] + "\n"
			for _, activity := range after {
				text += record(string(activity)) + "\n"
			}
			got := preview(t, strings.NewReader(text), Options{})
			if got.types != "a"+after || got.Rejected != 1 || !strings.HasPrefix(got.reports, "2: ") || got.rejects != whole[:n]+"\n" {
				t.Fatalf("cut to %s: got %q, %s", whole[:n], got.types, got.reports)
			}
		}
	}
}

func TestAFileCutAnywhereIsReported(t *testing.T) {
	envelope := `{"Records":[` + record("a") + ",\n" + record("b") + `]}`
	for _, whole := range []string{envelope, "[" + record("a") + "]", gzipped(t, record("a")+"\n")} {
		for n := 1; n < len(whole); n++ {
			if got := preview(t, strings.NewReader(whole[:n]), Options{}); got.reports == "" || got.Rejected == 0 && got.BadFiles == 0 {
				t.Fatalf("%q passed for whole", whole[:n])
			}
		}
	}
}

func TestBadElementsAreNamedByLine(t *testing.T) {
	got := preview(t, strings.NewReader("[\n "+record("a")+",\n {\"n\":\n NaN},\n 7,\n "+record("b")+"\n]"), Options{})
	const want = "3: the record is not valid JSON at column 2 of its line 2\n5: the record is not a JSON object\n"
	if got.types != "ab" || got.reports != want {
		t.Errorf("got %q, %s", got.types, got.reports)
	}
}

func TestAnOversizeRecordIsSetAsideWhole(t *testing.T) {
	huge := record(strings.Repeat(`\"}`, maxRecord))
	for _, text := range []string{record("a") + "\n" + huge + "\n" + record("b"), `{"Records":[` + record("a") + ",\n" + huge + "," + record("b") + "]}"} {
		got := preview(t, strings.NewReader(text), Options{})
		if got.types != "ab" || got.reports != "2: the record is larger than 4 MiB\n" || got.rejects != huge+"\n" {
			t.Errorf("got %q, %.200s, and %d of %d bytes set aside", got.types, got.reports, len(got.rejects), len(huge)+1)
		}
	}
}

func TestOneHugeListTakesLittleMemory(t *testing.T) {
	element := `{"id":"0195607c-1111-4000-8000-000000000001","timestamp":"2026-03-04T12:00:00Z","activity_type":"a","context":"` +
		strings.Repeat("x", 64<<10) + `"},`
	const n = 1024
	parts := []io.Reader{strings.NewReader(`{"Records":[`)}
	for range n {
		parts = append(parts, strings.NewReader(element))
	}
	var read, peak uint64
	o := Options{Report: func(err error) { t.Error(err) }, Progress: func(more int) {
		if read += uint64(more); read > 8<<20 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			read, peak = 0, max(peak, stats.HeapAlloc)
		}
	}}
	s, err := Preview(t.Context(), io.Discard, []Input{standardInput(io.MultiReader(append(parts, strings.NewReader("]}"))...))}, o)
	if err != nil || s.Stored != n || peak == 0 || peak > 16<<20 {
		t.Errorf("%v; %d records of 64 KiB held %d bytes", err, s.Stored, peak)
	}
}

func TestAnIdlePipeDoesNotOutlastTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in, out := io.Pipe()
	defer out.Close()
	go func() {
		fmt.Fprintln(out, record("a"))
		cancel()
	}()
	if s, err := Preview(ctx, io.Discard, []Input{standardInput(in)}, Options{}); !errors.Is(err, context.Canceled) || !s.Stopped {
		t.Errorf("got %v, %+v", err, s)
	}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "Case ID,Activity,Complete Timestamp,org:resource\nNA,Open,2026-03-14 12:00,Zoë\nNA,Open,2026-03-14 12:00,Zoë\n"
	with := func(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(clean) }
	for name, c := range map[string]struct {
		text, encoding string
		rules          []string
	}{
		"clean":          {text: clean},
		"semicolons":     {text: "\ufeffsep=;\r\n" + with(",", "; ", "\n", ";\r\n") + ";;;\r\n"},
		"tabs and CR":    {text: with(",", "\t", "\n", "\r")},
		"title":          {text: "[Report] \"Q1\", final\n\n" + with("ë\n", "ë\n\n")},
		"other names":    {text: with("Case ID", "case:concept:name", "Activity", "CONCEPT:NAME", "Complete Timestamp", "time:timestamp")},
		"our names":      {text: with("Case ID", "correlation_id", "Activity", "activityType", "Complete ", "", "org:resource", "actor.id")},
		"mapped":         {text: with("Activity", "Step", "org:resource", "By"), rules: []string{"activity_type=step", "actor.id=By"}},
		"epoch":          {text: with("2026-03-14 12:00", "1773489600000")},
		"Windows's code": {text: with("ë", "\xeb"), encoding: "windows-1252"},
	} {
		got := preview(t, strings.NewReader(c.text), Options{Encoding: c.encoding, Options: source.Options{Zone: time.UTC, Map: c.rules}})
		if len(got.events) != 2 || got.reports != "" || got.events[0].Get("id").Str == got.events[1].Get("id").Str {
			t.Fatalf("%s: got %+v", name, got)
		}
		const want = `["2026-03-14T12:00:00.000000Z","Open","NA","Zoë"]`
		if e := got.events[1].Get("[timestamp,activity_type,parent_flow.correlation_id,actor.id]").Raw; e != want {
			t.Errorf("%s: got %s", name, e)
		}
	}
}

func TestBadRowsAreSetAsideUnderTheirHeader(t *testing.T) {
	const header, short, late = "time,activity,note\n", "1773489600,x\n", "soon,y,\"two\nlines\"\n"
	got := preview(t, strings.NewReader("Title\n"+header+"1773489600,a,5\" disk\n\n"+late+short+header+"1773489600,b,\n"), Options{})
	if got.types != "ab" || got.events[0].Get("raw.note").Str != `5" disk` || got.rejects != header+"\n"+late+short {
		t.Errorf("got %+v", got)
	}
	if !strings.HasPrefix(got.reports, `5: timestamp "soon"`) || !strings.HasSuffix(got.reports, "7: the row has 2 cells and the header has 3\n") {
		t.Errorf("got %s", got.reports)
	}
}

func TestUnreadableFilesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"Title\nwhen,activity\n1,a\n": "header on line 2, no column is named as the time",
		"PK\x03\x04\x00":              "not text",
		"time,activity\n1773489600,\"" + string(bytes.Repeat([]byte("row\n"), maxRecord/3)): "line 2: the record is larger than 4 MiB: is a quote not closed?",
	} {
		if got := preview(t, strings.NewReader(text), Options{}); got.BadFiles != 1 || !strings.Contains(got.reports, want) {
			t.Errorf("%.40q: got %s", text, got.reports)
		}
	}
}
