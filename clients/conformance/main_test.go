// Package conformance holds the Go, TypeScript and Python clients to one suite, which is the data in cases/.
//
// A case is a call, a server's behaviour, and the result or error that must follow. The server and the judge are here.
// Each language has only a driver that makes the call. The TypeScript and Python clients are tested as users get
// them: built by the Makefile, and installed outside the checkout.
package conformance

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A call is what a driver is asked to do.
type call struct {
	Method   string           `json:"method"`
	Resource string           `json:"resource"`
	Scope    map[string]any   `json:"scope"`
	Where    []jsontext.Value `json:"where"` // a template with a ? for each value, and then the values: it gives the scope its filter
	IDs      []string         `json:"ids"`
	Entities []jsontext.Value `json:"entities"`
	Events   []jsontext.Value `json:"events"`
	Format   string           `json:"format"`
	Position string           `json:"position"`
	Batches  int              `json:"batches"` // after how many to stop

	URL           string `json:"url"`
	Key           string `json:"key"`
	TimeoutMS     int    `json:"timeout_ms"`
	RetryBudgetMS int    `json:"retry_budget_ms"`
}

// An outcome is a result, or else an error's code and message. Every error that is worth retrying is "unavailable".
type outcome struct {
	Result  jsontext.Value `json:"result"`
	Error   string         `json:"error"`
	Message string         `json:"message"`
}

type driver func(*testing.T, call) outcome

func TestClients(t *testing.T) {
	project := install(t)
	site := harness.Migrated(t)
	server := site.Serve("--webhook-allow", "127.0.0.1/32")
	drivers := map[string]driver{
		"Go":         goDriver,
		"TypeScript": project.start(t, "node", "driver.mjs"),
		"Python":     project.start(t, project.python, "driver.py"),
	}
	for language, drive := range drivers {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			for _, file := range []string{"walks", "faults", "follow", "gets", "summaries", "writes", "files"} {
				t.Run(file, func(t *testing.T) { againstFakes(t, drive, readCases(t, file)) })
			}
			t.Run("server", func(t *testing.T) {
				againstServer(t, drive, readCases(t, "server"), newTenant(t, site, server, strings.ToLower(language)))
			})
		})
	}
	t.Run("README", func(t *testing.T) {
		t.Parallel()
		project.runREADME(t, newTenant(t, site, server, "readme"))
	})
	t.Run("idioms", func(t *testing.T) {
		t.Parallel()
		env := newTenant(t, site, server, "idioms").overTLS(t, site)
		run(t, project.command(env, "node", "--test", "idioms.test.mjs"))
		run(t, project.command(env, project.python, "-W", "error::ResourceWarning", "test_idioms.py"))
	})
}

// A project is a user's folder, in which both packages are installed.
type project struct{ dir, python string }

func install(t *testing.T) project {
	p := project{t.TempDir(), strings.TrimSpace(run(t, exec.Command("sh", "../python/find.sh", "pip", "pandas")))}
	run(t, exec.Command("make", "-C", "../..", "dist-clients", "PACKAGES="+p.dir))
	run(t, exec.Command("cp", "drivers/driver.mjs", "drivers/driver.py", "../typescript/tests/idioms.test.mjs", "../python/tests/test_idioms.py", p.dir))
	run(t, p.command(nil, "sh", "-ec", `
		npm install --prefix . --prefer-offline --no-audit ./auditapi-*.tgz
		"$0" -m pip install --no-index --disable-pip-version-check --target . auditapi-*.whl`, p.python))
	return p
}

func (p project) command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), env...)
	return cmd
}

// start runs a driver until the test ends.
func (p project) start(t *testing.T, program, script string) driver {
	cmd := p.command([]string{noProxy}, program, script)
	cmd.Stderr = os.Stderr
	in, _ := cmd.StdinPipe() // These fail only on a command that has started.
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("%s: %v", script, err)
		}
	})
	lines := bufio.NewReader(out)
	return func(t *testing.T, c call) (o outcome) {
		_, _ = fmt.Fprintf(in, "%s\n", encode(c)) // If the driver has died, the read says so.
		line, err := lines.ReadBytes('\n')
		if err == nil {
			err = json.Unmarshal(line, &o)
		}
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		return o
	}
}

// runREADME runs the examples of the README, and of each package's own, as they stand.
func (p project) runREADME(t *testing.T, tenant tenant) {
	for _, example := range []struct{ readme, language, program, file string }{
		{"../../README.md", "ts", "node", "example.mjs"}, {"../typescript/README.md", "ts", "node", "example.mjs"},
		{"../../README.md", "python", p.python, "example.py"}, {"../python/README.md", "python", p.python, "example.py"},
	} {
		text, err := os.ReadFile(example.readme)
		if err != nil {
			t.Fatal(err)
		}
		_, code, _ := strings.Cut(string(text), "```"+example.language+"\n")
		code, _, _ = strings.Cut(code, "```")
		if err := os.WriteFile(filepath.Join(p.dir, example.file), []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := run(t, p.command(tenant.env(), example.program, example.file)); !strings.HasPrefix(got, "300 failures") {
			t.Errorf("the %s example of %s prints %q", example.language, example.readme, got)
		}
	}
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func encode(value any) jsontext.Value {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return text
}
