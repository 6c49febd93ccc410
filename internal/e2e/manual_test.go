package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const repository = "../.."

// An example is a fenced block of the manual, with the last heading above it.
type example struct{ heading, language, code string }

// A manualPage is a Markdown file, taken apart.
type manualPage struct {
	prose    string // all that is outside the examples
	anchors  []string
	examples []example
}

var (
	headingPattern = regexp.MustCompile(`^#+ (.+)`)
	notInAnchors   = regexp.MustCompile(`[^\pL\pN _-]`)
	codeSpan       = regexp.MustCompile("`([^`]+)`")
	linkTarget     = regexp.MustCompile(`\]\(([^)]*)\)`)
)

func readManual(t *testing.T, path string) (p manualPage) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, path))
	if err != nil {
		t.Fatal(err)
	}
	heading, fenced, repeats := "", false, map[string]int{}
	for line := range strings.Lines(string(text)) {
		if language, fence := strings.CutPrefix(strings.TrimSpace(line), "```"); fence {
			if fenced = !fenced; fenced {
				p.examples = append(p.examples, example{heading: heading, language: language})
			}
			continue
		}
		if fenced {
			p.examples[len(p.examples)-1].code += line
			continue
		}
		p.prose += line
		if match := headingPattern.FindStringSubmatch(line); match != nil {
			heading = match[1]
			anchor := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") // as GitHub does
			if repeats[anchor]++; repeats[anchor] > 1 {
				anchor += "-" + strconv.Itoa(repeats[anchor]-1)
			}
			p.anchors = append(p.anchors, anchor)
		}
	}
	return p
}

// example returns the code of the first example under a heading.
func (p manualPage) example(t *testing.T, heading string) string {
	t.Helper()
	i := slices.IndexFunc(p.examples, func(e example) bool { return e.heading == heading })
	if i < 0 {
		t.Fatalf("the page has no example under %q", heading)
	}
	return p.examples[i].code
}

func TestTheManualsLinks(t *testing.T) {
	t.Parallel()
	entries, err := os.ReadDir(filepath.Join(repository, "docs"))
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]manualPage{"README.md": readManual(t, "README.md"), "CHANGELOG.md": readManual(t, "CHANGELOG.md")}
	for _, entry := range entries {
		if path := filepath.Join("docs", entry.Name()); filepath.Ext(path) == ".md" {
			if pages[path] = readManual(t, path); !strings.Contains(pages["README.md"].prose, "]("+path+")") {
				t.Errorf("README.md has no link to %s", path)
			}
		}
	}
	for path, p := range pages {
		for _, match := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
			link, err := url.Parse(match[1])
			if err != nil {
				t.Errorf("%s: %v", path, err)
				continue
			}
			if link.IsAbs() {
				continue
			}
			target := path
			if link.Path != "" {
				target = filepath.Join(filepath.Dir(path), link.Path)
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link)
			} else if link.Fragment != "" && !slices.Contains(pages[target].anchors, link.Fragment) {
				t.Errorf("%s links to %s, but %s has no such heading", path, link, target)
			}
		}
	}
}

func TestImportsFollowTheTableOfPackages(t *testing.T) {
	t.Parallel()
	const module = "github.com/auditapi/auditapi/"
	_, table, _ := strings.Cut(readManual(t, "docs/architecture.md").prose, "## Packages\n")
	var listed []string
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]+`).FindAllString(table, -1) {
		for _, name := range codeSpan.FindAllStringSubmatch(cell, -1) {
			listed = append(listed, strings.TrimPrefix(name[1], "internal/"))
		}
	}
	place := func(path string) int { // of the package, or else of the nearest one around it
		name := strings.TrimPrefix(strings.TrimPrefix(path, module), "internal/")
		for ; name != "."; name = filepath.Dir(name) {
			if i := slices.Index(listed, name); i >= 0 {
				return i
			}
		}
		t.Fatalf("the table lacks %s", path)
		return 0
	}
	unseen := slices.Clone(listed)
	for line := range strings.Lines(string(run(t, nil, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"..."))) {
		paths := strings.Fields(line)
		own := place(paths[0])
		unseen = slices.DeleteFunc(unseen, func(name string) bool { return name == listed[own] })
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && place(imported) < own {
				t.Errorf("%s imports %s, which the table has before it", paths[0], imported)
			}
		}
	}
	if len(unseen) > 0 {
		t.Errorf("the table has %q, which do not exist", unseen)
	}
}
