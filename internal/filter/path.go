package filter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/jsonval"
)

// A Path names values of an event: a field, a key of the metadata, or something inside free JSON.
type Path struct {
	Text   string
	Places []Place // most paths have one

	object bool // it stands for every value in an object of the event, such as actor
}

// A Place is one field or key of the metadata, and the steps into its JSON.
type Place struct {
	Source
	Steps []string
	Type  event.Type
}

// Fields returns the fields in which p lies.
func (p Path) Fields() (fields event.Set) {
	for _, place := range p.Places {
		fields |= place.Fields
	}
	return fields
}

func placesOf(fields event.Set, steps ...string) (places []Place) {
	for f := range fields.Fields() {
		places = append(places, Place{Source{Fields: f.Set()}, steps, f.Type()})
	}
	return places
}

// everyStandardField is what text by itself is sought in. Nobody who searches for 500 means a time or a seq.
var everyStandardField = Path{Places: placesOf(event.Standard &^ numbered), object: true}

// sessionParam is the plain parameter whose values events have only as keyed hashes.
var sessionParam = event.ActorContext.Filter()

// ParsePath parses a path to group by or to measure.
func ParsePath(text string) (Path, error) {
	p, err := parsePath(text)
	if key, ok := strings.CutPrefix(text, LabelPrefix); ok && key != "" { // as in a plain parameter, a key needs no quotes
		if label := labelAt(key); err != nil || !p.Places[0].is(label.Source) {
			return Path{Text: text, Places: append(p.Places, label)}, nil //nolint:nilerr // what is no path is still a key
		}
	}
	switch {
	case err == nil && p.object:
		err = fmt.Errorf("%s is an object; name one of its members", text)
	case text == sessionParam:
		p.Places[0].Steps = []string{sessionParam}
	}
	return p, err
}

func labelAt(key string, steps ...string) Place {
	return Place{Source{event.Metadata.Set(), event.Escape(key)}, steps, event.String}
}

func parsePath(text string) (Path, error) {
	parts, err := splitPath(text)
	if err != nil {
		return Path{}, err
	}
	p := Path{Text: text}
	switch {
	case len(parts) == 1 && fieldsByParam[text] != 0:
		p.Places = placesOf(fieldsByParam[text])
		return p, nil
	case len(parts) > 1 && parts[0] == event.Metadata.String():
		if len(parts) > 2 && !strings.ContainsAny(text, `"'`) { // the dots may be the key's own
			p.Places = append(p.Places, labelAt(strings.Join(parts[1:], ".")))
		}
		p.Places = append(p.Places, labelAt(parts[1], parts[2:]...))
		return p, nil
	}
	for f := range event.All.Fields() {
		own := strings.Split(f.String(), ".")
		switch {
		case len(parts) == 1 && parts[0] == f.Group() && event.Clear.Has(f):
			p.Places, p.object = append(p.Places, placesOf(f.Set())...), true
		case slices.Equal(parts, own), f.Type() == event.JSON && len(parts) > len(own) && slices.Equal(parts[:len(own)], own):
			p.Places, p.object = placesOf(f.Set(), parts[len(own):]...), f == event.Metadata
			return p, nil
		}
	}
	if p.Places == nil {
		return Path{}, fmt.Errorf("%.80q is not a field; write metadata.KEY, a path such as context.KEY, or one of %s", text, strings.Join(event.All.Paths(), ", "))
	}
	return p, nil
}

// splitPath cuts a path at the dots that are not in quotes.
func splitPath(text string) (parts []string, err error) {
	for more := true; more; {
		var part literal
		if part, text, err = cutLiteral(text, `."'`); err != nil {
			return nil, err
		}
		if text, more = strings.CutPrefix(text, "."); !more && text != "" || !part.quoted && (part.text == "" || strings.ContainsAny(part.text, "*[]")) {
			return nil, errors.New(`a path is names with a dot between each two, as in raw.resources.ARN, and goes through arrays by itself; ` +
				`put a name that has other signs in quotes, as in metadata."k8s.pod"`)
		}
		parts = append(parts, part.text)
	}
	return parts, nil
}

var plainStep = regexp.MustCompile(`^\w[\w-]*$`)

// PathText spells some steps into JSON as a filter takes them.
func PathText(steps []string) string {
	parts := slices.Clone(steps)
	for i, step := range parts {
		if !plainStep.MatchString(step) {
			parts[i] = `"` + string(event.Escape(step)) + `"`
		}
	}
	return strings.Join(parts, ".")
}

// InColumn reports whether a scan finds the place's values in a column, and not only event by event.
func (p *Place) InColumn() bool { return p.Fields&(event.Restricted|event.Keys|event.Assigned) == 0 }

// Stored returns what an event has at the start of the place, spelled as a column would have it, or nil. It may use buf.
func (p *Place) Stored(e *event.Event, buf []byte) []byte {
	switch {
	case p.Key != nil:
		return e.Label(p.Key)
	case p.Type == event.UUID:
		quoted := event.AppendID(buf[:0], e.ID)
		return quoted[1 : len(quoted)-1]
	case p.Type == event.Time:
		return event.Micros(numberOf(e, p.Fields)).Append(buf[:0])
	case p.Fields.Has(event.Seq):
		return strconv.AppendInt(buf[:0], e.Seq, 10)
	}
	for f := range p.Fields.Fields() {
		return e.Values[f]
	}
	return nil
}

// Any reports whether test holds for one of the place's values in a stored one.
func (p *Place) Any(stored []byte, test func(jsonval.Value) bool) bool {
	if p.Type == event.JSON || p.Type == event.Integer {
		return jsonval.Of(stored).Any(p.Steps, test)
	}
	return jsonval.OfEscaped(stored).Any(p.Steps, test)
}

// IsText reports whether the place's one value is the stored one, and a string.
func (p *Place) IsText() bool {
	return p.Type != event.JSON && p.Type != event.Integer && len(p.Steps) == 0
}
