package export_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/export/parquettest"
)

const id = "01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21"

// parse returns an event with these members besides an id, numbered 1.
func parse(t *testing.T, members string) event.Event {
	t.Helper()
	events, err := event.ParseBatch([]byte(`{"id":"` + id + `",` + members + `}`))
	if err != nil {
		t.Fatal(err)
	}
	events[0].Seq = 1
	return events[0]
}

func write(t *testing.T, f export.Format, fields string, events ...event.Event) []byte {
	t.Helper()
	projection, err := event.ParseProjection(strings.Split(fields, ","))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w := export.NewWriter(&file, f, projection)
	for i := range events {
		if err := w.Write(&events[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func rowsOf(t *testing.T, file []byte) []map[string]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events.parquet")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return parquettest.Rows(t, path)
}

const least = `"timestamp":"2026-03-04T09:15:02Z","activity_type":"A"`

func TestASpreadsheetNeitherRunsNorChangesACell(t *testing.T) {
	guarded := []string{
		"=1+1", "+1", "-A1", "-1-1", "@SUM(A1)", "\t=1", "\tx", "\r=1", "\n=1", " =1", "\x00=1", "\u00a0=1", "\ufeff=1", "＝1", "-",
		`=HYPERLINK("x","y")`, "'quoted", "007", "00", "-007", "1234567890123456", "-1234567890123456", "1e5", "12E-3", "1.50", "1.", ".5",
		"0.1234567890123456", "-0",
	}
	kept := []string{
		"", "a", "0", "40", "-5", "1.5", "-0.25", "123456789012345", "a=1", "a,b", `say "hi"`, "a\tb", "a;b", "two\nlines", "a\rb", "a\x00b",
		" padded ", "192.0.2.1", "2026-03-04", "é😀", id,
	}
	for _, value := range slices.Concat(guarded, kept) {
		e := parse(t, least)
		e.Values[event.ActivityID] = event.Escape(value)
		records, err := csv.NewReader(bytes.NewReader(write(t, export.CSV, "activity_id", e))).ReadAll()
		want := value
		if slices.Contains(guarded, value) {
			want = "'" + value
		}
		if err != nil || len(records) != 2 || records[1][2] != want {
			t.Errorf("%q: got %q (%v), want the cell %q", value, records, err, want)
		}
	}
}

func TestEveryRowHasEveryColumn(t *testing.T) {
	events := []event.Event{
		parse(t, least+`,"activity_sequence":-9223372036854775808,"metadata":{"a":"=1","z":"x"},"raw":-1e400`),
		parse(t, least+`,"activity_sequence":-4,"metadata":{"b\"":""}`),
		parse(t, least),
	}
	events[2].Erased = event.Raw.Set() | event.ActorName.Set()
	const keys = id + ",2026-03-04T09:15:02.000000Z,"
	for fields, want := range map[string][]string{
		"activity_sequence,metadata,raw": {
			"id,timestamp,activity_sequence,metadata,raw,seq,erased",
			keys + `'-9223372036854775808,"{""a"":""=1"",""z"":""x""}",'-1e400,1,`,
			keys + `-4,"{""b\"""":""""}",,1,`,
			keys + `,,,1,"[""raw""]"`,
		},
		`metadata.b",metadata.a`: {`id,timestamp,metadata.a,"metadata.b""",seq`, keys + "'=1,,1", keys + `,"",1`, keys + ",,1"},
	} {
		if got, want := string(write(t, export.CSV, fields, events...)), "\ufeff"+strings.Join(want, "\r\n")+"\r\n"; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestParquetIsExact(t *testing.T) {
	const free = `{"n":12345678901234567890123e999,"n":1.10,"\u0000":"\u00e9"}`
	got := rowsOf(t, write(t, export.Parquet, "standard,restricted",
		parse(t, `"timestamp":"0001-01-01T00:00:00Z","activity_type":"a\u0000\n\"\\😀","activity_id":"","activity_sequence":9223372036854775807,
			"context":`+free+`,"raw":"null","metadata":{"k":"\u0000"},"actor":{"name":"=1"}`),
		parse(t, `"timestamp":"9999-12-31T23:59:59.999999Z","activity_type":"007","activity_sequence":-9223372036854775808`),
	))
	want := []map[string]string{{
		"timestamp": "-62135596800000000", "activity_type": "a\x00\n\"\\😀", "activity_id": "", "activity_sequence": "9223372036854775807",
		"context": free, "raw": `"null"`, "metadata": `{"k":"\u0000"}`, "actor.name": "=1",
	}, {
		"timestamp": "253402300799999999", "activity_type": "007", "activity_sequence": "-9223372036854775808",
	}}
	for _, row := range want {
		maps.Copy(row, map[string]string{"id": id, "outcome": "unknown", "seq": "1", "received_at": "0"})
	}
	if !slices.EqualFunc(got, want, maps.Equal) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if rows := rowsOf(t, write(t, export.Parquet, "standard")); len(rows) != 0 {
		t.Errorf("a file of no events has %q", rows)
	}
}

func TestRowGroupsThatWereWrittenApartMakeOneFile(t *testing.T) {
	events := make([]event.Event, 40)
	for i := range events {
		events[i] = parse(t, fmt.Sprintf(`%s,"raw":"private-%d%s"`, least, i, strings.Repeat("x", 1_000_000)))
		events[i].Seq = int64(i)
	}
	file := write(t, export.Parquet, "raw", events...)
	opened, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil || len(opened.RowGroups()) != 5 || opened.NumRows() != 40 {
		t.Fatalf("got %+v, %v; want 40 rows in 5 groups", opened, err)
	}
	if footer := string(opened.Metadata().RowGroups[0].Columns[2].MetaData.Statistics.MinValue); footer != "" {
		t.Errorf("the index of a piece holds a value: %.40s", footer)
	}
	rows := rowsOf(t, file)
	for i, e := range events {
		if i >= len(rows) || rows[i]["seq"] != strconv.Itoa(i) || rows[i]["raw"] != string(e.Values[event.Raw]) {
			t.Fatalf("row %d of %d is not its event", i, len(rows))
		}
	}
}
