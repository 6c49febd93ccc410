package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/auditapi/auditapi/internal/event"
)

// A declaration is a format as YAML spells it, in the folder formats or in a user's file. docs/import.md is its reference.
type declaration struct {
	Name      string    `yaml:"name"`
	Match     yaml.Node `yaml:"match"`
	Skip      string    `yaml:"skip"`
	Table     bool      `yaml:"table"`
	Columns   []string  `yaml:"columns"`
	Within    string    `yaml:"within"`
	Timezone  string    `yaml:"timezone"`
	DateOrder DateOrder `yaml:"date_order"`
	Unique    bool      `yaml:"unique"`
	Delivery  []string  `yaml:"delivery"`
	Implied   yaml.Node `yaml:"implied"`
	Fields    yaml.Node `yaml:"fields"`

	match   []condition // any of them
	zone    *time.Location
	implied value
	fields  []declaredField
	finish  func(*draft) error // what a table cannot say
}

// A declaredField gets the first of its choices that has a value.
type declaredField struct {
	target
	choices []choice
}

// parseFormats returns the formats that the documents of a YAML file declare.
func parseFormats(text []byte, finish func(*draft) error) (formats []*format, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for decoder.KnownFields(true); ; {
		d := &declaration{finish: finish}
		if err := decoder.Decode(d); errors.Is(err, io.EOF) {
			return formats, nil
		} else if err != nil {
			return nil, err
		}
		if err := d.compile(); err != nil {
			return nil, err
		}
		formats = append(formats, &format{name: d.Name, matches: d.matches, fill: d.fill, unique: d.Unique, implied: d.implied, columns: d.Columns})
	}
}

func (d *declaration) compile() (err error) {
	if d.Timezone != "" {
		if d.zone, err = ParseZone(d.Timezone); err != nil {
			return fmt.Errorf("timezone: %w", err)
		}
	}
	if !d.DateOrder.valid() {
		return fmt.Errorf("date_order must be %s or %s", DayFirst, MonthFirst)
	}
	if d.implied, err = parseImplied(&d.Implied); err != nil {
		return err
	}
	for _, node := range elements(&d.Match) {
		c, err := parseCondition(node)
		if err != nil {
			return err
		}
		d.match = append(d.match, c)
	}
	if d.Fields.Kind != yaml.MappingNode && !d.Fields.IsZero() {
		return errorAt(&d.Fields, "fields must be a map, such as {activity_type: action}")
	}
	for pair := range slices.Chunk(d.Fields.Content, 2) {
		var f declaredField
		if f.target, err = parseTarget(pair[0].Value); err != nil {
			return errorAt(pair[0], "%v", err)
		}
		if slices.ContainsFunc(d.fields, func(earlier declaredField) bool { return earlier.target == f.target }) {
			return errorAt(pair[0], "%s is given twice: give its choices as one list", pair[0].Value)
		}
		for _, node := range elements(pair[1]) {
			c, err := parseChoice(node)
			if err != nil {
				return err
			}
			f.choices = append(f.choices, c)
		}
		d.fields = append(d.fields, f)
	}
	switch {
	case d.Skip != "" && d.match == nil:
		return errors.New("skip needs a match, which says what to skip")
	case d.Skip == "" && d.field(event.ActivityType) == nil:
		return errors.New("fields must say where activity_type is")
	}
	return nil
}

func parseImplied(node *yaml.Node) (value, error) {
	if node.IsZero() {
		return value{}, nil
	}
	if node.Kind != yaml.MappingNode || slices.ContainsFunc(node.Content, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode }) {
		return value{}, errorAt(node, "implied must be a map of texts, such as {kind: Event}")
	}
	text := []byte("{")
	for pair := range slices.Chunk(node.Content, 2) {
		text = appendQuoted(append(appendQuoted(separate(text), pair[0].Value), ':'), pair[1].Value)
	}
	return jsonValue(string(text) + "}"), nil
}

func (d *declaration) field(f event.Field) []choice {
	if i := slices.IndexFunc(d.fields, func(declared declaredField) bool { return declared.field == f }); i >= 0 {
		return d.fields[i].choices
	}
	return nil
}

// matches reports whether a record meets one of the conditions or, if there are none, has an activity.
func (d *declaration) matches(_ *Mapper, r view) bool {
	if (d.Table || d.Columns != nil) && !r.isRow {
		return false
	}
	if d.match != nil {
		return slices.ContainsFunc(d.match, func(c condition) bool { return c.holds(&r) })
	}
	d.enter(&r)
	return slices.ContainsFunc(d.field(event.ActivityType), func(c choice) bool { return c.take(&r).present() })
}

func (d *declaration) enter(r *view) {
	if d.Within == "" {
		return
	}
	if r.within = r.find(d.Within); r.isRow && !r.within.exists() {
		r.prefix = d.Within + "."
	}
}

func (d *declaration) fill(e *draft) error {
	if d.Skip != "" {
		return Skip(d.Skip)
	}
	if d.enter(&e.record); e.record.within.open().isString() && strings.HasPrefix(e.record.within.text(), "{") {
		return fmt.Errorf("%s is not valid JSON; it may have been cut short", d.Within)
	}
	// What a system documents of its times holds whatever the flags say, as they may be meant for other files.
	e.calendar.zone, e.calendar.order = cmp.Or(d.zone, e.calendar.zone), cmp.Or(d.DateOrder, e.calendar.order)
	for _, path := range d.Delivery {
		e.delivery = append(e.delivery, e.record.find(path))
	}
	for i := range d.fields {
		if err := d.fields[i].fill(e); err != nil {
			return err
		}
	}
	e.oddOutcome = value{} // A declaration says itself what the status is.
	if d.field(event.Timestamp) == nil {
		e.takeTime(e.record.names.synonym(e.record.value, event.Timestamp))
	}
	if d.finish != nil {
		return d.finish(e)
	}
	return nil
}

func (f *declaredField) fill(e *draft) error {
	for i := range f.choices {
		switch c := &f.choices[i]; {
		case !c.put(e, f.target):
		case c.path == nil:
			return nil
		default:
			return checkOneRecord(e.record.value, f.field, c.path[0])
		}
	}
	return nil
}

// elements returns the elements of a list, or a list of the one thing that stands in its place.
func elements(node *yaml.Node) []*yaml.Node {
	switch {
	case node.IsZero():
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}
