// Package parquettest reads Parquet files for tests with a reader that is not ours: npm's hyparquet, which
// `make test` installs with the web page's tools.
package parquettest

import (
	"bytes"
	_ "embed" // for the script
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

//go:embed read.mjs
var script string

// Rows returns each row of the file at an absolute path, without its nulls. An integer is in decimal, a time
// is its microseconds since 1970, and bytes that are not text are in hex.
func Rows(tb testing.TB, path string) []map[string]string {
	tb.Helper()
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		tb.Fatal(err)
	}
	var complaint bytes.Buffer
	node := exec.CommandContext(tb.Context(), "node", "--input-type=module", "--eval", script, path)
	node.Dir, node.Stderr = filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "web"), &complaint
	text, err := node.Output()
	if err != nil {
		tb.Fatalf("hyparquet, which `make test` installs, did not read %s: %v\n%.2000s", path, err, &complaint)
	}
	var nullable []map[string]*string
	if err := json.Unmarshal(text, &nullable); err != nil {
		tb.Fatal(err)
	}
	rows := make([]map[string]string, len(nullable))
	for i, row := range nullable {
		rows[i] = map[string]string{}
		for name, value := range row {
			if value != nil {
				rows[i][name] = *value
			}
		}
	}
	return rows
}
