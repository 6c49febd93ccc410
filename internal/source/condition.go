package source

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"
)

// A condition holds if all of its tests do.
type condition []test

// A test is PATH, not PATH, PATH = TEXT, PATH != TEXT or PATH >= NUMBER. TEXT may begin or end with a star.
type test struct {
	path     template
	negated  bool
	operator string // "" tests for a value
	text     string // as loosely spells it
	number   float64
}

var testPattern = regexp.MustCompile(`^(not )?([^=<>]+?)(?: (=|!=|>=) (.+))?$`)

func parseCondition(node *yaml.Node) (c condition, err error) {
	for text := range strings.SplitSeq(node.Value, " and ") {
		m := testPattern.FindStringSubmatch(strings.TrimSpace(text))
		if m == nil || strings.Contains(text, " or ") {
			return nil, errorAt(node, "%q is no condition: join PATH, not PATH, PATH = TEXT, PATH != TEXT and PATH >= NUMBER with \"and\"", text)
		}
		t := test{path: parseTemplate(dotted(m[2])), negated: (m[1] != "") != (m[3] == "!="), operator: m[3], text: loosely(m[4])}
		if t.operator == ">=" {
			if t.number, err = strconv.ParseFloat(t.text, 64); err != nil {
				return nil, errorAt(node, ">= needs a number, not %q", t.text)
			}
		}
		c = append(c, t)
	}
	return c, nil
}

func (c condition) holds(r *view) bool {
	for i := range c {
		if c[i].holdsFor(c[i].path.find(r)) == c[i].negated {
			return false
		}
	}
	return true
}

func (t *test) holdsFor(v value) bool {
	switch {
	case !v.present() || t.operator == "":
		return v.present()
	case t.operator == ">=":
		n, err := strconv.ParseFloat(v.text(), 64)
		return err == nil && n >= t.number
	}
	want, anyStart := strings.CutPrefix(t.text, "*")
	want, anyEnd := strings.CutSuffix(want, "*")
	text := v.text()
	if v.isNumber() {
		text = trimZeros(text)
	}
	switch text = loosely(strings.TrimSpace(text)); {
	case anyStart && anyEnd:
		return strings.Contains(text, want)
	case anyStart:
		return strings.HasSuffix(text, want)
	case anyEnd:
		return strings.HasPrefix(text, want)
	default:
		return text == want
	}
}

// loosely spells text so that letter case, no-break spaces and full-width letters make no difference.
func loosely(text string) string {
	if !isPlain(text) {
		text = norm.NFKC.String(text)
	}
	return strings.ToLower(text)
}
