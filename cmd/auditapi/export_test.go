package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export/parquettest"
	"github.com/auditapi/auditapi/internal/manifest"
)

func newClient(t *testing.T, key string) *client.Client {
	t.Helper()
	c, err := client.New(os.Getenv("AUDITAPI_URL"), key)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func publicKeyOf(t *testing.T, key string) string {
	t.Helper()
	public, err := newClient(t, key).PublicKey(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return public
}

func TestAnExportIsTheFileThatARunMakes(t *testing.T) {
	site, _ := serveAcme(t)
	expect(t, 0, strings.Join(demoLines(450), ""), []string{"import"}, "450 stored")
	key := site.Key("acme", "read,export")
	c, public := newClient(t, key), publicKeyOf(t, key)
	t.Setenv("AUDITAPI_KEY", site.Key("acme", "read"))
	for _, format := range []client.Format{client.CSV, client.NDJSON, client.Parquet} {
		path := filepath.Join(t.TempDir(), "events."+string(format))
		expect(t, 0, "", []string{"export", "--sort", "seq", "-o", path}, "Exported 450 events")
		expect(t, 0, "", []string{"verify", path}, "450 rows of the events of tenant acme")

		run, err := c.StartRun(t.Context(), client.Extract{Format: format, Options: []client.ReadOption{client.WithSort(client.Seq)}}, client.RunOptions{})
		if err == nil {
			run, err = c.AwaitRun(t.Context(), run.ID)
		}
		var file bytes.Buffer
		m, downloadErr := c.Download(t.Context(), run.ID, &file)
		if err = errors.Join(err, downloadErr); err != nil || file.String() != readFile(t, path) {
			t.Fatalf("%s: the run's %d bytes are not the export's (%v)", format, file.Len(), err)
		}
		if m, err = client.VerifyFile(&file, m.Signed, public); err != nil || m.Count != 450 || m.AsOf != 450 || strings.Split(m.Checkpoint, "\n")[1] != "450" {
			t.Errorf("%s: got %+v, %v", format, m, err)
		}
		if _, err := c.CancelRun(t.Context(), run.ID); !errors.Is(err, client.ErrConflict) {
			t.Errorf("canceling a run that has succeeded: %v", err)
		}
		if format == client.Parquet && len(parquettest.Rows(t, path)) != 450 {
			t.Error("hyparquet reads another number of rows")
		}
	}
}

func TestVerifyRefusesAChangedFileOrManifest(t *testing.T) {
	site, server := serveAcme(t)
	expect(t, 0, strings.Join(demoLines(50), ""), []string{"import"}, "50 stored")
	dir := t.TempDir()
	path := filepath.Join(dir, "a.ndjson")
	expect(t, 0, "", []string{"export", "--outcome", "success", "-o", path})
	public, stranger := publicKeyOf(t, os.Getenv("AUDITAPI_KEY")), publicKeyOf(t, site.Key("other", "read"))
	server.Stop()

	file, signed := readFile(t, path), readFile(t, path+manifest.Suffix)
	_, shorter, _ := strings.Cut(file, "\n")
	digest := manifest.NewDigest()
	_, _ = digest.Write([]byte(shorter))
	_, sum := digest.Sum()
	for _, c := range []struct{ file, manifest, key, want string }{
		{file, gjson.Get(signed, "@ugly").Raw, public, "whole and unchanged"},
		{shorter, signed, public, "its manifest says"},
		{strings.Replace(file, "success", "failure", 1), signed, public, "its manifest says"},
		{shorter, strings.Replace(signed, gjson.Get(signed, "sha256").Str, sum, 1), public, "has been changed"},
		{file, strings.Replace(signed, "success", "failure", 1), public, "has been changed"},
		{file, strings.Replace(signed, "{", `{"public_key":"`+public+`",`, 1), public, "has been changed"},
		{file, strings.Replace(signed, "{", `{"count":1,`, 1), public, "malformed"},
		{file, signed, stranger, "not signed by"},
	} {
		writeFile(t, dir, "a.ndjson"+manifest.Suffix, c.manifest)
		code := map[bool]int{true: 0, false: 1}[c.want == "whole and unchanged"]
		expect(t, code, "", []string{"verify", "--public-key", c.key, writeFile(t, dir, "a.ndjson", c.file)}, c.want)
	}
}

func TestTheLargestAndOddestEventsImportBack(t *testing.T) {
	site, _ := serveAcme(t)
	const start = `{"timestamp":"2026-03-04T09:15:02Z","activity_type":"A","raw":"`
	lines := []string{
		start + strings.Repeat("x", event.MaxBytes-len(start)-len(`"}`)) + `"}`,
		`{"timestamp":"0000-01-01T00:00:00Z","activity_type":" \u0000 ","activity_id":"","entity":{"id":" 007 "},"metadata":{"\u0000":"","Seq":" "}}`,
		`{"id":"00000000-0000-0000-0000-000000000001","timestamp":"9999-12-31T23:59:59.999999Z","activity_type":"A","outcome":"pending",` +
			`"activity_status":"FAILURE","activity_sequence":-9223372036854775808,"context":{"n":1e999,"n":-0.0,"\u00e9":"{}","seq":1},"raw":"[1]"}`,
	}
	server := site.Serve().Client(t, os.Getenv("AUDITAPI_KEY"))
	for i := range 40 { // more than an export holds in one piece, or a Parquet file in one row group
		if res := server.Post("/v1/events", []byte(lines[max(0, 2-i)])); res.Status != 200 {
			t.Fatal(res)
		}
	}
	if res := server.Post("/v1/events", []byte(strings.Replace(lines[0], "xx", "xxx", 1))); res.Status != 413 {
		t.Errorf("an event one byte over the limit: %v", res)
	}
	dir := t.TempDir()
	exported := func(name string) (path string) {
		path = filepath.Join(dir, name)
		expect(t, 0, "", []string{"export", "--fields", "standard,restricted", "--sort", "seq", "-o", path}, "Exported 40 events")
		return path
	}
	if rows := parquettest.Rows(t, exported("a.parquet")); len(rows) != 40 || rows[39]["raw"] != gjson.Get(lines[0], "raw").Raw {
		t.Errorf("the Parquet file has %d rows, or another last one", len(rows))
	}
	first := exported("a.ndjson")
	t.Setenv("AUDITAPI_KEY", site.Key("copy", "read,write,restricted"))
	expect(t, 0, "", []string{"import", "--parallel", "1", first}, "40 stored")
	if withoutReceipts(readFile(t, exported("b.ndjson"))) != withoutReceipts(readFile(t, first)) {
		t.Error("the copy differs")
	}
}

func withoutReceipts(export string) string {
	var lines strings.Builder
	for line := range strings.Lines(export) {
		lines.WriteString(strings.Replace(line, gjson.Get(line, "received_at").Raw, "", 1))
	}
	return lines.String()
}
