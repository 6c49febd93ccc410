package directive

import (
	"go/ast"
	"go/token"
	"regexp"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// attempt matches the start of a comment that has the form of a directive,
// with spaces where a person might put them.
var attempt = regexp.MustCompile(`^/[/*]( *)([A-Za-z]{10,14})( *[:.=-] *| +|)([\w-]*)`)

// slips is the number of wrong letters up to which a word is a misspelling.
const slips = 2

// misspelling reports a comment that was meant as a directive but is not one,
// and so protects nothing. Prose that begins "completeness: ..." is left alone.
func misspelling(c *ast.Comment) (analysis.Diagnostic, bool) {
	m := attempt.FindStringSubmatch(c.Text)
	if m == nil || distance(strings.ToLower(m[2]), "completeness") > slips {
		return analysis.Diagnostic{}, false
	}
	indent, separator, verb := m[1], m[3], strings.ToLower(m[4])
	alone := strings.TrimSpace(strings.TrimSuffix(c.Text[len(m[0]):], "*/")) == "" || strings.HasPrefix(c.Text[len(m[0]):], " // ")
	var meant string
	for _, word := range []string{required, page, ignore} {
		if distance(prefix+verb, word) <= slips {
			meant = word
		}
	}
	colon := strings.TrimSpace(separator) == ":"
	switch {
	case meant != "" && (separator == ":" || indent == "" || colon && (alone || meant == ignore)):
		d := fault(c, "%q is not a directive and has no effect: write %s", m[0], meant)
		if strings.HasPrefix(c.Text, "/*") {
			return d, true
		}
		d.End = d.Pos + token.Pos(len(m[0]))
		return replace(d, "Write "+meant, meant), true
	case colon && indent == "" || separator == ":" && verb != "":
		return fault(c, "%q is not a directive and has no effect: there are %s, %s and %s", m[0], required, page, ignore), true
	}
	return analysis.Diagnostic{}, false
}

// distance returns the least number of bytes to insert, delete or replace to
// turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
