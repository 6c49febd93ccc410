package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// shell runs a script in a folder, with the site's settings and auditapi on the PATH, until a command fails.
func shell(t *testing.T, site *harness.Site, dir, script string) harness.Result {
	t.Helper()
	for _, program := range []string{"curl", "jq", "python3"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("the manual's examples need %s, which `make test` installs: %v", program, err)
		}
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Env = site.With("PATH=" + filepath.Dir(harness.Binary(t)) + ":" + os.Getenv("PATH")).Command().Env
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return harness.Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// saveAs writes text to a new file, and returns its path.
func saveAs(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// compile returns the path of the program that a Go source file makes.
func compile(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "example")
	run(t, nil, "go", "build", "-o", program, saveAs(t, "main.go", source))
	return program
}

// cloneExamples returns a new folder that has the repository's examples, as a clone does.
func cloneExamples(t *testing.T) string {
	t.Helper()
	clone := t.TempDir()
	if err := os.CopyFS(filepath.Join(clone, "examples"), os.DirFS(filepath.Join(repository, "examples"))); err != nil {
		t.Fatal(err)
	}
	return clone
}

// The README's examples run as they stand, but for the port and for the built binary in place of `go run`.
func TestTheREADME(t *testing.T) {
	t.Parallel()
	const command = "go run ./cmd/auditapi"
	readme, site, clone := readManual(t, "README.md"), harness.Private(t), cloneExamples(t)
	first := strings.Fields(strings.TrimPrefix(readme.examples[0].code, command))
	server := site.Listen(first[0], first[1:]...)
	if r := shell(t, site, clone, server.Await(regexp.MustCompile(`curl .*\n`))[0]); gjson.Get(r.Stdout, "items.#").Int() != 3 {
		t.Errorf("the line that serve prints gives %+v", r)
	}

	var script string
	for _, e := range readme.examples[1:] {
		switch e.language {
		case "sh":
			script += strings.NewReplacer(command, "auditapi", "http://127.0.0.1:8080", server.URL).Replace(e.code)
		case "go":
			script += compile(t, `package main
				import ("context"; "fmt"; "os"; "github.com/auditapi/auditapi/client")
				func main() {
					ctx, url, key := context.Background(), os.Getenv("AUDITAPI_URL"), os.Getenv("AUDITAPI_KEY")
					`+e.code+`
					fmt.Println("Go read", len(all.Items()), err)
				}`) + "\n"
		case "ts", "python": // clients/conformance runs these, on the installed packages.
		default:
			t.Fatalf("nothing runs the example in %q", e.language)
		}
	}
	r := shell(t, site, clone, script)
	for _, want := range []string{"8 stored", `"error_code":"TIMEOUT"`, "events.csv is whole and unchanged: 8 rows", `"total_in_scope":8,`, "Go read 2 <nil>"} {
		if r.ExitCode != 0 || !strings.Contains("\n"+r.Stdout+r.Stderr, want) {
			t.Fatalf("want %q in %+v", want, r)
		}
	}
}

// Each command of the walk-through runs as it stands, and prints the lines that the page shows after it.
func TestTheWalkThrough(t *testing.T) {
	t.Parallel()
	site, clone := harness.Private(t), cloneExamples(t)
	site.Listen("serve")
	var last harness.Result
	for _, e := range readManual(t, "docs/tutorial.md").examples[1:] {
		switch e.language {
		case "sh":
			if last = shell(t, site, clone, e.code); last.ExitCode != 0 {
				t.Fatalf("%s: %+v", e.heading, last)
			}
		case "text":
			for line := range strings.Lines(e.code) {
				if !strings.Contains(last.Stdout, line) {
					t.Errorf("%s: want %q in %+v", e.heading, line, last)
				}
			}
		default:
			t.Fatalf("nothing runs the example in %q", e.language)
		}
	}
}

// spoiling returns the URL of a proxy that gives each page but a walk's first another status and body.
func spoiling(t *testing.T, server *harness.Server, status int, spoil func(page string) string) string {
	t.Helper()
	target, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(res *http.Response) error {
			if !res.Request.URL.Query().Has("cursor") {
				return nil
			}
			defer res.Body.Close()
			page, err := io.ReadAll(res.Body)
			page = []byte(spoil(string(page)))
			res.StatusCode, res.Body = status, io.NopCloser(bytes.NewReader(page))
			res.Header.Set("Content-Length", strconv.Itoa(len(page)))
			return err
		},
	})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestTheManualsWalks(t *testing.T) {
	f := start(t)
	f.add(times(900, func(i int) event { return f.plain(event{"outcome": []string{"success", "failure"}[i%2]}) })...)
	want := strings.Join(idsOf(f.log.ordered(over("outcome=failure").query, len(f.log))), "\n") + "\n"
	site, reading := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key), readManual(t, "docs/reading.md")
	replacing := func(pattern, with string) func(string) string {
		return func(page string) string { return regexp.MustCompile(pattern).ReplaceAllString(page, with) }
	}
	faults := map[string]struct {
		status int
		spoil  func(page string) string
		cause  string // which the error must name
	}{
		"a refusal":     {http.StatusGone, replacing(`(?s).+`, `{"code":"log_rewound","detail":"start anew"}`), "start anew"},
		"an early end":  {http.StatusOK, replacing(`"next_cursor":"[^"]+"`, `"next_cursor":null`), "450"},
		"a purge":       {http.StatusOK, replacing(`^\{`, `{"purged":true,`), "purge"},
		"no total":      {http.StatusOK, replacing(`"total_in_scope":450,`, ""), ""},
		"half a page":   {http.StatusOK, func(page string) string { return page[:len(page)/2] }, ""},
		"an empty body": {http.StatusOK, replacing(`(?s).+`, ""), ""},
	}
	for name, script := range map[string]string{
		"curl":   reading.example(t, "With curl"),
		"Python": "python3 " + saveAs(t, "walk.py", reading.example(t, "In Python")),
		"Go":     compile(t, reading.example(t, "In Go")),
	} {
		script = "set +e\n" + script // as in a terminal
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A proxy that spoils nothing shows that the others' failures are not the proxy's own.
			sound := site.With("AUDITAPI_URL=" + spoiling(t, f.server, http.StatusOK, strings.Clone))
			if r := shell(t, sound, "", script); r.ExitCode != 0 || r.Stdout != want {
				t.Errorf("want the model's 450 ids, and got %+v", r)
			}
			for what, fault := range faults {
				r := shell(t, site.With("AUDITAPI_URL="+spoiling(t, f.server, fault.status, fault.spoil)), "", script)
				if r.ExitCode == 0 || r.Stdout != "" || r.Stderr == "" || !strings.Contains(r.Stderr, fault.cause) {
					t.Errorf("%s must be an error that names %q, with no output; got %+v", what, fault.cause, r)
				}
			}
		})
	}
}
