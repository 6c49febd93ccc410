package main

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"
	"github.com/tidwall/gjson"
)

// onTerminal runs a command line with a terminal of some width as its output, and returns all that it shows.
func onTerminal(t *testing.T, width uint16, args ...string) string {
	t.Helper()
	far, near, err := pty.Open()
	if err == nil {
		err = pty.Setsize(near, &pty.Winsize{Rows: 24, Cols: width})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer far.Close()
	status := make(chan int, 1)
	go func() {
		defer near.Close()
		status <- run(t.Context(), args, nil, near, near)
	}()
	shown, _ := io.ReadAll(far) // Linux ends it with an error.
	if code := <-status; code != 0 {
		t.Fatalf("%q: status %d\n%s", args, code, shown)
	}
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestWhatIsInAnEventCannotDriveTheTerminal(t *testing.T) {
	serveAcme(t)
	const odd = `"a\u001b[2J\u009b31m\u007f\u202e\r\u0008z"`
	expect(t, 0, `{"timestamp":"2026-03-04T09:15:00Z","activity_type":`+odd+`,"entity":{"id":`+odd+`},"context":{"k":`+odd+`},`+
		`"parent_flow":{"type":`+odd+`,"correlation_id":"two\nlines"}}`, []string{"import"}, "1 stored")
	for _, line := range []string{
		"events", "events --fields context", "events --format csv", "events --format ndjson", "export", "export --format csv",
		"entities", "flows", "stats --group-by activity_type", "stats flows", "stats flows --steps --format csv",
	} {
		shown := onTerminal(t, 300, strings.Fields(line)...)
		if strings.ContainsAny(shown, "\x1b\u009b\x7f\u202e\r\b") || !strings.Contains(shown, `a\u001b[2J\u009b31m\u007f\u202e`) {
			t.Errorf("%s shows %q", line, shown)
		}
	}
	if shown := onTerminal(t, 300, "flows"); !strings.Contains(shown, `two\u000alines`) {
		t.Errorf("a row is broken: %s", shown)
	}
	shown, piped := onTerminal(t, 300, "events", "--format", "ndjson"), try(t, "", "events").Stdout
	if want := gjson.Parse(odd).Str; gjson.Get(shown, "entity.id").Str != want || gjson.Get(piped, "entity.id").Str != want {
		t.Errorf("the value has changed in %q or %q", shown, piped)
	}
}

type fakeTerminal struct{ strings.Builder }

func (*fakeTerminal) Fd() uintptr { return 0 }

func TestAScreenJoinsACharacterThatIsWrittenInParts(t *testing.T) {
	var shown fakeTerminal
	s := &screen{terminalFile: &shown}
	for _, b := range []byte("é😀\u009b\x9b\U000e0041.\n") {
		if n, err := s.Write([]byte{b}); n != 1 || err != nil {
			t.Fatal(n, err)
		}
	}
	if want := "é😀\\u009b\ufffd\\udb40\\udc41.\n"; shown.String() != want {
		t.Errorf("got %q, want %q", shown.String(), want)
	}
}

func TestATableFitsItsTerminal(t *testing.T) {
	columns := []column{textColumn("NAME", "name"), textColumn("EMPTY", "empty"), numberColumn("N", "n"), spare(textColumn("NOTE", "note"))}
	rows := []string{`{"name":"arn:aws:iam::123456789012:user/ann","n":7,"note":"first"}`, `{"name":"東京都千代田区丸の内一丁目","n":12345}`}
	for width, want := range map[int]string{
		0: `
NAME                                    N  NOTE
arn:aws:iam::123456789012:user/ann      7  first
東京都千代田区丸の内一丁目          12345  -
`,
		40: `
NAME                            N  NOTE
arn:aws:iam:…9012:user/ann      7  first
東京都千代田区丸の内一丁目  12345  -
`,
		21: `
NAME                N
arn:aw…ser/ann      7
東京都…一丁目   12345
`,
	} {
		var out strings.Builder
		table := &table{out: &out, columns: columns, width: width}
		for _, row := range rows {
			if err := table.add([]byte(row)); err != nil {
				t.Fatal(err)
			}
		}
		if err := table.flush(); err != nil || "\n"+out.String() != want || table.cut != (width > 0) {
			t.Errorf("in %d columns: %v, cut: %t\n%s", width, err, table.cut, out.String())
		}
	}
	for width := 1; width < 20; width++ {
		if short := shorten("東京🇯🇵e\u0301都千代田区丸の内一丁目", width); uniseg.StringWidth(short) > width {
			t.Errorf("%s is wider than %d", short, width)
		}
	}
}

func TestFiguresAreShownAsPeopleReadThem(t *testing.T) {
	for _, c := range []struct {
		column column
		shown  map[string]string
	}{
		{durationColumn("", ""), map[string]string{
			"0": "0s", "7": "0.007ms", "999499": "999ms", "999500": "1s", "59499999": "59.5s", "59500000": "1m00s",
			"3599600000": "1h00m", "90000000000": "1d01h", "": "",
		}},
		{rateColumn("", ""), map[string]string{"0": "0.0%", "0.00001": "<0.1%", "0.25": "25.0%", "0.99999": ">99.9%", "1": "100.0%"}},
		{numberColumn("", ""), map[string]string{
			"18446744073709551617": "18446744073709551617", "94.33333333333333": "94.3333", "1234567.891": "1234567.89", "-0.5": "-0.5",
			"18446744073709551617.125": "18446744073709551617.125",
		}},
	} {
		for value, want := range c.shown {
			if got := c.column.show(gjson.Parse(value)); got != want {
				t.Errorf("%s is shown as %s, want %s", value, got, want)
			}
		}
	}
}
