package source

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/auditapi/auditapi/internal/event"
)

// A choice is one way for a declared field to get a value: from a path or as text, and perhaps on a condition.
type choice struct {
	path template
	text template
	when condition

	constant value // the text, if it names no path
}

func parseChoice(node *yaml.Node) (c choice, err error) {
	const want = "write a path, {path: PATH, when: CONDITION} or {text: TEXT, when: CONDITION}"
	if node.Kind == yaml.ScalarNode && node.Value != "" {
		return choice{path: parseTemplate(dotted(node.Value))}, nil
	} else if node.Kind != yaml.MappingNode {
		return c, errorAt(node, want)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, text := pair[0].Value, pair[1].Value; {
		case key == "path" && text != "":
			c.path = parseTemplate(dotted(text))
		case key == "text" && text != "":
			if c.text = parseTemplate(text); len(c.text) == 1 {
				c.constant = textValue(text)
			}
		case key == "when":
			if c.when, err = parseCondition(pair[1]); err != nil {
				return c, err
			}
		default:
			return c, errorAt(pair[0], want)
		}
	}
	if (c.path == nil) == (c.text == nil) {
		return c, errorAt(node, want)
	}
	return c, nil
}

// put gives a target the choice's value, and reports whether there was one that it could use.
func (c *choice) put(d *draft, t target) bool {
	v, path := c.take(&d.record), ""
	if c.path != nil {
		path = c.path[len(c.path)-1]
	}
	return v.present() && d.put(t, path, d.typed(t, v))
}

// typed undoes what a spreadsheet or a data frame has done to a value's type, so that one filter finds it in
// every export: TRUE in a cell is a boolean, and the code 403.0 is 403.
func (d *draft) typed(t target, v value) value {
	switch {
	case t.field.Type() != event.JSON && v.isNumber() && strings.Contains(v.raw(), "."):
		return jsonValue(trimZeros(v.raw()))
	case t.field.Type() == event.JSON && d.record.isRow && (strings.EqualFold(v.text(), "true") || strings.EqualFold(v.text(), "false")):
		return jsonValue(strings.ToLower(v.text()))
	}
	return v
}

func (c *choice) take(r *view) value {
	switch {
	case !c.when.holds(r):
	case c.path != nil:
		return c.path.find(r)
	case c.constant.exists():
		return c.constant
	default:
		if text, ok := c.text.expand(r); ok {
			return textValue(text)
		}
	}
	return value{}
}

// A template is text with {paths} in it. Its odd parts are the paths.
type template []string

func parseTemplate(text string) (t template) {
	for {
		before, rest, _ := strings.Cut(text, "{")
		path, after, closed := strings.Cut(rest, "}")
		if !closed {
			return append(t, text)
		}
		t, text = append(t, before, dotted(path)), after
	}
}

// expand returns the text with the value of each path in its place, unless one has none.
func (t template) expand(r *view) (string, bool) {
	text := t[0]
	for i := 1; i < len(t); i += 2 {
		v := r.find(t[i])
		if !v.present() || v.isNested() || len(text) > event.MaxBytes {
			return "", false
		}
		text += v.text() + t[i+1]
	}
	return text, true
}

// find returns the value at the path that t spells. LIST.*.PATH is an array of each element's value at PATH.
func (t template) find(r *view) value {
	if len(t) == 1 && strings.IndexByte(t[0], '*') < 0 {
		return r.find(t[0])
	}
	path, ok := t.expand(r)
	if !ok {
		return value{}
	}
	list, inner, each := strings.Cut(path, ".*.")
	if !each {
		return r.find(path)
	}
	text := []byte("[")
	for element := range r.find(list).open().children() {
		if v := element.get(inner); v.present() {
			text = append(separate(text), v.raw()...)
		}
	}
	if len(text) == 1 {
		return value{}
	}
	return jsonValue(string(text) + "]")
}
