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
	key     string // as it is usually spelled, with its quotes and its colon
	number  int    // tells it from all others
	bit     Set    // tells it from its siblings
	field   Field
	members map[string]*member
}

var root = func() *member {
	root := &member{number: NumFields, members: map[string]*member{}}
	for f := range (All &^ Writer).Fields() {
		parent := root
		if group := f.Group(); group != "" {
			if root.members[group] == nil {
				root.members[group] = &member{path: group, key: `"` + group + `":`, number: NumFields + int(f), bit: f.Set(), members: map[string]*member{}}
			}
			parent = root.members[group]
		}
		parent.members[f.Name()] = &member{path: f.String(), key: `"` + f.Name() + `":`, number: int(f), bit: f.Set(), field: f}
	}
	return root
}()

// A parser reads events from a body. After a fault in one event it reads on, so that it can name the
// faults of the others.
type parser struct {
	scanner
	fault *problem.Item // the first in the current event
	given Set           // fields of the current event that were not null

	// An event tends to be like the last one.
	guesses         [2 * NumFields]guess // by member
	status, outcome []byte

	labels []Label // scratch
	spare  []Label // room for those of the next events
}

// A guess is the member that last came first in an object, and the one that last came after it.
type guess struct{ first, next *member }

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
		e.Values[Outcome] = p.outcomeOf(e.Values[ActivityStatus])
	} else if OutcomeIndex(outcome) < 0 {
		p.refuse(Outcome.String(), "must be one of "+strings.Join(Outcomes[:], ", "))
	}
	if !p.given.Has(ID) {
		e.ID = NewID(e.Timestamp.Time())
	}
	return p.fault
}

func (p *parser) outcomeOf(status []byte) []byte {
	if p.outcome == nil || !bytes.Equal(status, p.status) {
		p.status, p.outcome = status, deriveOutcome(status)
	}
	return p.outcome
}

// member reads a key of an object, and returns what that stands for, or nil. It tries a guess first, and corrects that.
func (p *parser) member(object *member, guess **member) *member {
	if m := *guess; m != nil && p.takeText(m.key) {
		return m
	}
	name := unquote(p.key())
	if *guess = object.members[string(name)]; *guess == nil {
		path := strings.TrimPrefix(fmt.Sprintf("%s.%.80s", object.path, name), ".")
		p.refuse(path, "is not a field of an event; put it in context or metadata")
	}
	return *guess
}

func (p *parser) object(e *Event, object *member) {
	if !p.open(object.path) {
		return
	}
	var seen Set
	guess := &p.guesses[object.number].first
	for first := true; p.more(first, '}'); first = false {
		m := p.member(object, guess)
		switch {
		case m == nil:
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
			if value := p.value(); value != nil && value[0] != 'n' {
				p.given |= m.bit
				if err := e.set(m.field, value); err != nil {
					p.refuse(m.path, err.Error())
				}
			}
		}
		seen, guess = seen|m.bit, &p.guesses[m.number].next
	}
}

func (p *parser) metadata(e *Event) {
	if !p.open(Metadata.String()) {
		return
	}
	labels := p.labels[:0]
	for first := true; p.more(first, '}'); first = false {
		key, err := filterable(p.key())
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
	slices.SortFunc(labels, func(a, b Label) int { return bytes.Compare(a.Key, b.Key) })
	for i := 1; i < len(labels); i++ {
		if bytes.Equal(labels[i-1].Key, labels[i].Key) {
			p.refuse(fmt.Sprintf("metadata.%.80s", labels[i].Key), "is given twice")
		}
	}
	p.labels = slices.DeleteFunc(labels, func(l Label) bool { return l.Value == nil })
	if n := len(p.labels); n > 0 {
		if len(p.spare) < n {
			p.spare = make([]Label, max(n, min((len(p.body)-p.at)/128, 1024)))
		}
		e.Labels, p.spare = append(p.spare[:0:n], p.labels...), p.spare[n:]
	}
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
	if p.take('{') {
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
