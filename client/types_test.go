package client_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/auditapi/auditapi"

// linked maps each package that client links to the compiler's export data for it.
func linked(t *testing.T) map[string]string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-export", "-f", "{{.ImportPath}}\t{{.Export}}", ".").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(line, "\t")
		exports[path] = strings.TrimSpace(file)
	}
	return exports
}

func TestOnlyAFinishedReadIsComplete(t *testing.T) {
	exports, files := linked(t), token.NewFileSet()
	imports := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for argument, want := range map[string]string{
		"all":                                 "",
		"page":                                "cannot use page",
		"page.Items":                          "cannot use page.Items",
		"client.Complete[client.Event](page)": "cannot convert page",
		"client.Complete[client.Event]{items: page.Items}": "unexported field items",
	} {
		file, err := parser.ParseFile(files, "report.go", `package report
			import "`+module+`/client"
			func file(client.Complete[client.Event]) {}
			func run(all client.Complete[client.Event], page client.Page[client.Event]) { file(`+argument+`) }`, 0)
		if err != nil {
			t.Fatal(err)
		}
		_, err = (&types.Config{Importer: imports}).Check("report", files, []*ast.File{file}, nil)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("file(%s): %v, want %q", argument, err, want)
		}
	}
}

func TestLinksNoDatabaseCode(t *testing.T) {
	exports := linked(t)
	if exports[module+"/internal/completeness"] == "" {
		t.Fatalf("go list gave %v", exports)
	}
	for path := range exports {
		// uuid links database/sql/driver for its Value method, and that is interfaces only.
		if path == "database/sql" || strings.HasPrefix(path, "github.com/jackc/") || strings.HasPrefix(path, module+"/migrations") {
			t.Errorf("client links %s", path)
		}
	}
}
