//go:build golangci

// This test downloads and builds golangci-lint, which takes minutes with cold
// caches, so it runs only with -tags golangci. CI runs it.

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const golangci = "github.com/golangci/golangci-lint/v2@v2.15.0"

// This is the program that `golangci-lint custom` builds, without the clone of
// golangci-lint's repository that it begins with.
const customMain = `package main

import (
	"log"
	"os"

	"github.com/golangci/golangci-lint/v2/pkg/commands"

	_ "` + command + `/golangci"
)

func main() {
	if err := commands.Execute(commands.BuildInfo{Version: "custom"}); err != nil {
		log.Print(err)
		os.Exit(3)
	}
}
`

const config = `version: "2"
linters:
  default: none
  enable: [completeness]
  settings:
    custom:
      completeness:
        type: module
`

func TestGolangciPlugin(t *testing.T) {
	custom := filepath.Join(t.TempDir(), "custom-gcl")
	builder := newUser(t)
	builder.write(t, "main.go", customMain)
	builder.must(t, "go", "mod", "edit", "-require="+golangci)
	builder.must(t, "go", "build", "-mod=mod", "-o", custom, ".")

	u := newUser(t)
	u.env = append(u.env, "GOLANGCI_LINT_CACHE="+t.TempDir())
	u.write(t, ".golangci.yml", config)
	run := []string{custom, "run", "--allow-parallel-runners"}
	u.lints(t, 1, run...)

	t.Run("new-from-rev", func(t *testing.T) {
		u.must(t, "git", "init", "--quiet")
		u.must(t, "git", "add", ".")
		u.must(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "--quiet", "--message=Old code")
		run := append(run, "--new-from-rev=HEAD", "./...")
		u.must(t, run...)

		old, err := os.ReadFile(filepath.Join(u.dir, "faulty/faulty.go"))
		if err != nil {
			t.Fatal(err)
		}
		u.write(t, "faulty/faulty.go", string(old)+"\nfunc Warm(ctx context.Context, c *client.Client) { go helper.Total(ctx, c) }\n")
		out, code := u.run(t, run...)
		if code != 1 || !strings.Contains(out, "is lost in a go statement") || strings.Contains(out, pageFinding) {
			t.Errorf("exit code %d, want 1 and the new finding alone:\n%s", code, out)
		}
	})
}
