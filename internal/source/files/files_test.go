package files

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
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
		"run together":      a + b,
		"CRLF and BOM":      "\ufeff" + a + "\r\n \r\n" + b,
		"UTF-16":            utf16,
		"gzip, twice":       gzipped(t, a) + gzipped(t, b),
		"array":             "\n[\n" + a + ",\n" + b + "\n]",
		"indented":          gjson.Get("["+a+","+b+"]", "@pretty").Raw,
		"Records":           `{"other":{"Records":[1]},"Records" : [` + a + "," + b + `],"after":["]"]}`,
		"NULs":              "\x00\x00\x00" + a + "\n" + strings.Repeat("\x00", 5000) + b + "\x00",
		"joined files":      "\ufeff" + a + "\n\ufeff" + b,
		"any list":          `{"meta":[{"n":1}],"hits":{"hits":[{"_source":` + a + `},{"_source":` + b + `}]}}`,
		"strings":           "[" + strconv.Quote(a) + "," + strconv.Quote(b) + "]",
		"lines of them":     strconv.Quote(a) + "\n" + strconv.Quote(b),
		"pages":             "[[" + a + "],[" + b + "]]",
		"after a time":      "2026-03-04T12:05:00.000Z " + a + "\n2026-03-04T12:05:01.000Z " + b,
		"a container's log": "2026-03-04T12:05:00.1+01:00 stdout F " + a + "\n2026-03-04T12:05:01Z stderr F " + b,
		"Logs Insights":     `{"results":[[{"field":"@ptr","value":"p"},{"field":"@message","value":` + strconv.Quote(a) + `}],[{"field":"@message","value":` + strconv.Quote(b) + `}]]}`,
		"fenced":            "```json\r\n" + lines + "```",
		"comments":          "// {note}\n[\n  # one, [two]\n" + a + "," + b + "]",
		"two lists":         `{"Records":[` + a + `],"value":[` + b + `]}`,
		"cells":             "@timestamp,@message\n1,\"" + strings.ReplaceAll(a, `"`, `""`) + "\"\n2,\"" + strings.ReplaceAll(b, `"`, `""`) + `"`,
		"two envelopes":     `{"items":[` + a + `]}{"Records":[]}` + "\n" + `{"items":[` + b + `],"next_cursor":null}`,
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
	const want = "3: the record is not valid JSON at column 2 of its line 2: JSON has no NaN or Infinity, so write null\n5: the record is not a JSON object\n"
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
	parts := []io.Reader{strings.NewReader(`{"columns":[{"n":1}],"result":{"rows":[`)}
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
	s, err := Preview(t.Context(), io.Discard, []Input{standardInput(io.MultiReader(append(parts, strings.NewReader("]}}"))...))}, o)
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

func TestUnreadableFilesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"Title\nwhen,activity\n1,a\n": "header on line 2, no column is named as the time",
		"PK\x03\x04\x00":              "not text",
		"{\x00}\x00":                  "--encoding utf-16le",
		"1773489600,a\n":              "name its columns with --columns",
		"time,activity\n1773489600," + strings.Repeat("x", maxRecord): "line 2: the record is larger than 4 MiB",
	} {
		if got := preview(t, strings.NewReader(text), Options{}); got.BadFiles != 1 || !strings.Contains(got.reports, want) {
			t.Errorf("%.40q: got %s", text, got.reports)
		}
	}
}

func TestALongListInAnOversizeRecordIsNotTakenForRecords(t *testing.T) {
	list := `"items":[` + strings.Repeat(`{"n":"`+strings.Repeat("x", 1<<20)+`"},`, 5) + "{}]"
	for _, huge := range []string{`{"activity_type":"x",` + list + "}", "{" + list + `,"timestamp":1772625600,"activity_type":"x"}`} {
		if got := preview(t, strings.NewReader(huge+"\n"+record("a")), Options{}); got.types != "a" || !strings.Contains(got.reports, "larger than 4 MiB") {
			t.Errorf("got %q, %.300s", got.types, got.reports)
		}
	}
}

func TestABadRecordInAnEnvelopeIsSetAsideAlone(t *testing.T) {
	got := preview(t, strings.NewReader(`{"value":[{"what":1},`+record("a")+`]}`), Options{})
	if got.types != "a" || got.Records != 2 || got.rejects != `{"what":1}`+"\n" || !strings.HasPrefix(got.reports, "1: record 1 of 2") {
		t.Errorf("got %+v", got)
	}
}

func TestNothingBesideARecordIsDroppedUnseen(t *testing.T) {
	const stray, timeless = `{"time":1772625600,"action":"x"}`, `{"who":"x"}`
	a := record("a")
	cell := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
	long := strings.Repeat(" ", maxRecord) // Such a list is streamed.
	for _, c := range []struct{ text, rejects, extras string }{
		{text: `{"one":` + a + `,"other":` + stray + `}`, rejects: stray},
		{text: `{"x":{"y":[{"at":"2026-03-04 12:00"}]},"page":[` + a + `]}`, rejects: `{"at":"2026-03-04 12:00"}`},
		{text: `{"Records":[` + a + `],"events":[` + timeless + `]}`, rejects: timeless},
		{text: `{"rows":[` + a + long + `],"late":[` + stray + `],"next":"n"}`, rejects: stray, extras: "next:1"},
		{text: `[{"log":` + strconv.Quote(a) + `,"cut":` + strconv.Quote(a[:30]) + `}]`, rejects: strconv.Quote(a[:30])},
		{text: "one,other\n" + cell(a) + "," + cell(stray), rejects: "one,other\n" + cell(a) + "," + cell(stray)},
		{text: `{"meta":{"timestamp":1772625600,"page":1},"links":[` + timeless + `],"none":{"of":[]},"host":"h","data":[` + a + `]}`, extras: "host:1 links:1 meta:1"},
		{text: `{"items":[{"_source":` + a + `,"other":` + timeless + `}],"other":1}`, extras: "other:2"},
	} {
		got := preview(t, strings.NewReader(c.text), Options{})
		if got.types != "a" || strings.TrimSpace(got.rejects) != c.rejects || fmt.Sprint(got.Extras) != "map["+c.extras+"]" {
			t.Errorf("%.200s: got %q, set aside %q, with the extras %v", c.text, got.types, got.rejects, got.Extras)
		}
	}
}
