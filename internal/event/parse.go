package event

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/problem"
)

// A member is what a key of an event's object stands for: a field, or an object of further members.
type member struct {
	path    string
	bit     Set // tells it from its siblings
	field   Field
	members map[string]*member
}

var root = func() *member {
	root := &member{members: map[string]*member{}}
	for f := range (All &^ Writer).Fields() {
		parent := root
		if group := f.Group(); group != "" {
			if root.members[group] == nil {
				root.members[group] = &member{path: group, bit: f.Set(), members: map[string]*member{}}
			}
			parent = root.members[group]
		}
		parent.members[f.Name()] = &member{path: f.String(), bit: f.Set(), field: f}
	}
	return root
}()

// A parser reads events from a body. After a fault in one event it reads on, so that it can name the
// faults of the others. After an error in the JSON itself, every read returns nothing.
type parser struct {
	body  []byte
	dec   *jsontext.Decoder
	err   error         // of the JSON
	fault *problem.Item // the first in the current event
	given Set           // fields of the current event that were not null

	labels []Label // scratch
}

func newParser(body []byte) *parser {
	// Free JSON may repeat keys. Elsewhere the parser refuses them itself.
	return &parser{body: body, dec: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true))}
}

// event reads the next value into e, which must be zero, and returns its first fault.
func (p *parser) event(e *Event) *problem.Item {
	p.fault, p.given = nil, 0
	p.object(e, root)
	if !p.given.Has(Timestamp) {
		p.refuse(Timestamp.String(), "is required")
	}
	if len(e.Values[ActivityType]) == 0 {
		p.refuse(ActivityType.String(), "is required, and cannot be empty")
	}
	if outcome := e.Values[Outcome]; outcome == nil {
		e.Values[Outcome] = deriveOutcome(e.Values[ActivityStatus])
	} else if OutcomeIndex(outcome) < 0 {
		p.refuse(Outcome.String(), "must be one of "+strings.Join(Outcomes[:], ", "))
	}
	if !p.given.Has(ID) {
		e.ID = NewID(e.Timestamp.Time())
	}
	return p.fault
}

func (p *parser) object(e *Event, object *member) {
	if !p.open(object.path) {
		return
	}
	var seen Set
	for p.more() {
		name := unquote(p.value())
		m := object.members[string(name)]
		switch {
		case m == nil:
			path := strings.TrimPrefix(fmt.Sprintf("%s.%.80s", object.path, name), ".")
			p.refuse(path, "is not a field of an event; put it in context or metadata")
			p.value()
			continue
		case seen&m.bit != 0:
			p.refuse(m.path, "is given twice")
			p.value()
		case m.members != nil:
			p.object(e, m)
		case m.field == Metadata:
			p.metadata(e)
		default:
			if value := p.value(); value != nil && value.Kind() != 'n' {
				p.given |= m.bit
				if err := e.set(m.field, value); err != nil {
					p.refuse(m.path, err.Error())
				}
			}
		}
		seen |= m.bit
	}
	p.skipToken()
}

func (p *parser) metadata(e *Event) {
	if !p.open(Metadata.String()) {
		return
	}
	labels := p.labels[:0]
	for p.more() {
		key, err := filterable(p.value())
		if err != nil || len(key) == 0 {
			p.refuse(Metadata.String(), fmt.Sprintf("keys must have 1 to %d bytes", MaxFilterable))
		}
		label := Label{Key: key}
		if value := p.value(); value.Kind() != 'n' {
			if label.Value, err = filterable(value); err != nil {
				p.refuse(fmt.Sprintf("metadata.%.80s", key), err.Error())
			}
		}
		if p.fault == nil && len(labels) < MaxBytes { // an event with more is refused for its size
			labels = append(labels, label)
		}
	}
	p.skipToken()
	slices.SortFunc(labels, func(a, b Label) int { return bytes.Compare(a.Key, b.Key) })
	for i := 1; i < len(labels); i++ {
		if bytes.Equal(labels[i-1].Key, labels[i].Key) {
			p.refuse(fmt.Sprintf("metadata.%.80s", labels[i].Key), "is given twice")
		}
	}
	p.labels = slices.DeleteFunc(labels, func(l Label) bool { return l.Value == nil })
	e.Labels = append(e.Labels, p.labels...)
}

// set gives e a value that is valid JSON and not null.
func (e *Event) set(f Field, value jsontext.Value) (err error) {
	switch {
	case Assigned.Has(f):
		err = errors.New("is set by the server; leave it out")
	case f == ID:
		e.ID, err = ParseID(unquote(value))
	case f == Timestamp:
		e.Timestamp, err = ParseTime(unquote(value))
	case f.Type() == JSON:
		e.Values[f], err = compact(value)
	case f.Type() == Integer:
		e.Values[f], err = integer(value)
	case f.Filter() != "":
		e.Values[f], err = filterable(value)
	default:
		e.Values[f], err = escaped(value)
	}
	return err
}

// open enters the next value if it is an object, and otherwise passes over it.
func (p *parser) open(path string) bool {
	if p.dec.PeekKind() == '{' {
		p.skipToken()
		return true
	}
	if kind := p.value().Kind(); path == "" {
		p.refuse("", "an event must be a JSON object")
	} else if kind != 'n' {
		p.refuse(path, "must be an object")
	}
	return false
}

func (p *parser) refuse(path, detail string) {
	if p.fault == nil {
		p.fault = &problem.Item{Field: path, Detail: detail}
	}
}

// more reports whether the current object, array or body has another value.
func (p *parser) more() bool {
	kind := p.dec.PeekKind()
	return p.err == nil && kind != '}' && kind != ']' && kind != jsontext.KindInvalid
}

// value returns the next value as a part of the body, or nil after an error.
func (p *parser) value() jsontext.Value {
	if p.err != nil {
		return nil
	}
	var value jsontext.Value
	if value, p.err = p.dec.ReadValue(); p.err != nil {
		return nil
	}
	end := p.offset()
	return p.body[end-len(value) : end : end]
}

func (p *parser) skipToken() {
	if p.err == nil {
		_, p.err = p.dec.ReadToken()
	}
}

// offset returns where the last value ended, and nextOffset where the next one starts.
func (p *parser) offset() int { return int(p.dec.InputOffset()) }

func (p *parser) nextOffset() int {
	return len(p.body) - len(bytes.TrimLeft(p.body[p.offset():], ", \t\r\n"))
}
