package filter

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/jsonval"
)

// compare returns the condition that some value at the subject's path compares so with a literal.
func (s *subject) compare(l literal) (*Expr, error) {
	if s.object && s.operator != ":" {
		return nil, fmt.Errorf(`%s is an object; compare one of its members, or write %[1]s:"text" to search them all`, s.Text)
	}
	if err := s.checkMeaning(l); err != nil {
		return nil, err
	}
	if fields := s.Fields(); s.operator == "=" && len(l.stars) == 0 && fieldsByParam[s.Text] != 0 {
		return exactly(Source{Fields: fields}, l.text)
	} else if s.Text == sessionParam {
		return nil, errors.New("session_id takes only = or != and a whole value; for more, write actor.context.session_id")
	}
	var terms []*Expr
	for _, place := range s.Places {
		term, err := s.compareAt(place, l)
		if err != nil {
			return nil, err
		} else if term != nil {
			term.text = fmt.Sprint(place.Fields, strconv.Quote(string(place.Key)), PathText(place.Steps), s.operator, l.quoted, l.stars, l.text)
			terms = append(terms, term)
		}
	}
	return join(Or, terms...), nil
}

var siteID = regexp.MustCompile(`^[0-9a-f]{24}$`)

// checkMeaning refuses comparisons that would quietly answer another question than the one that people mean by them.
func (s *subject) checkMeaning(l literal) error {
	isField := !slices.ContainsFunc(s.Places, func(p Place) bool { return !p.IsText() || p.Key != nil })
	switch {
	case s.operator == "=" && isField && (l.text == "" || l.text == "null" && !l.quoted):
		return fmt.Errorf(`null and "" do not tell whether an event has %s; write %[1]s:* for "has a value", and NOT %[1]s:* for "has none"`, s.Text)
	case s.operator == "=" && s.Fields() == event.WriterSite.Set() && l.stars == nil && !siteID.MatchString(l.text):
		return errors.New("writer.site is a site's id and not its name; GET /v1/sites has both")
	case s.operator == ":" && l.quoted && len(l.stars) > 0 && (l.stars[0] == 0 || l.stars[len(l.stars)-1] == len(l.text)-1):
		return errors.New(`this text is sought anywhere in a value, so it takes no wildcard; leave the star out, or write \* to seek a star`)
	}
	return nil
}

func exactly(source Source, text string) (*Expr, error) {
	if source.Fields.Has(event.Outcome) && event.OutcomeIndex([]byte(text)) < 0 {
		return nil, fmt.Errorf("outcome must be one of %s", strings.Join(event.Outcomes[:], ", "))
	}
	return &Expr{Op: Column, Source: source, Values: []string{string(event.Escape(text))}}, nil
}

// compareAt returns the term for one place, or nil if no event could meet it.
func (s *subject) compareAt(p Place, l literal) (*Expr, error) {
	anyValue := s.operator == ":" && l.text == "*" && !l.quoted
	switch {
	case anyValue && p.Fields&numbered != 0:
		return &Expr{Op: Range, Source: p.Source, Min: math.MinInt64, Max: math.MaxInt64}, nil
	case anyValue:
		return p.term(nil, func(v jsonval.Value) bool { return !v.Blank() }), nil
	case s.operator == ":" && !s.object && (p.Type == event.Time || p.Type == event.Integer):
		return nil, fmt.Errorf("%s is not text; compare it with = < <= > or >=", s.Text)
	case s.operator == ":":
		return p.containing(l), nil
	case p.Fields&numbered != 0:
		return s.bound(p, l)
	}
	if _, ok := jsonval.ParseNumber(l.text); p.Type == event.Integer && !ok {
		return nil, fmt.Errorf("%s is a number; compare it with one", s.Text)
	} else if p.Type == event.UUID {
		l.text = strings.ToLower(l.text)
	}
	if s.operator != "=" {
		return p.term(nil, ordered(s.operator, l)), nil
	}
	core, before, after, err := l.wildcards()
	switch {
	case err != nil:
		return nil, err
	case before || after:
		return p.term(newNeedle(core, false), resembling(core, before, after)), nil
	case p.Type == event.UUID:
		return withID(p, l.text)
	case p.IsText() && p.InColumn():
		return exactly(p.Source, l.text)
	}
	if _, ok := jsonval.ParseNumber(core); ok { // which has many spellings
		return p.term(nil, equalTo(l)), nil
	}
	return p.term(newNeedle(core, false), equalTo(l)), nil
}

// term returns the condition that a value at p passes test. If only values that contain sought can, most need not be
// parsed.
func (p *Place) term(sought *needle, test func(jsonval.Value) bool) *Expr {
	accepts := func(stored []byte) bool { return (sought == nil || sought.mayBeIn(stored)) && p.Any(stored, test) }
	if p.InColumn() {
		return &Expr{Op: Column, Source: p.Source, accepts: accepts, needle: sought}
	}
	return &Expr{Op: Row, Source: p.Source, matches: func(e *event.Event) bool {
		stored := p.Stored(e, nil)
		return stored != nil && accepts(stored)
	}}
}

var hexDigit = regexp.MustCompile(`[0-9a-f]`)

func (p *Place) containing(l literal) *Expr {
	if !l.quoted { // as in Delete*, which asks for no more than Delete
		l.text = strings.Trim(l.text, "*")
	}
	sought := newNeedle(l.text, true)
	if p.Type == event.UUID && !strings.Contains(uuid.Nil.String(), hexDigit.ReplaceAllString(string(sought.text), "0")) {
		return nil
	} else if p.Type == event.UUID {
		return &Expr{Op: Row, Source: p.Source, matches: func(e *event.Event) bool {
			var spelled [36]byte
			return bytes.Contains(event.AppendUUID(spelled[:0], e.ID[:]), sought.text)
		}}
	}
	return p.term(sought, func(v jsonval.Value) bool { return v.AnyText(sought.isInString) })
}

func withID(p Place, text string) (*Expr, error) {
	id, err := event.ParseID([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("id %w", err)
	}
	return &Expr{Op: Row, Source: p.Source, ID: &id, matches: func(e *event.Event) bool { return e.ID == id }}, nil
}

// bound returns the term for a comparison of a time or a seq.
func (s *subject) bound(p Place, l literal) (*Expr, error) {
	n, err := strconv.ParseInt(l.text, 10, 63)
	if p.Type == event.Time {
		var at event.Micros
		if at, err = event.ParseTime([]byte(l.text)); err != nil {
			return nil, fmt.Errorf("%s is a time, so this %w, in quotes", s.Text, err)
		}
		n = int64(at)
	} else if err != nil {
		return nil, fmt.Errorf("%s is a whole number; compare it with one", s.Text)
	}
	x := &Expr{Op: Range, Source: p.Source, Min: math.MinInt64, Max: math.MaxInt64}
	switch s.operator {
	case "=":
		x.Min, x.Max = n, n
	case "<":
		x.Max = n - 1
	case "<=":
		x.Max = n
	case ">":
		x.Min = n + 1
	case ">=":
		x.Min = n
	}
	return x, nil
}

// equalTo takes a literal for whatever type the value has.
func equalTo(l literal) func(jsonval.Value) bool {
	wanted, isNumber := jsonval.ParseNumber(l.text)
	return func(v jsonval.Value) bool {
		switch v.Type {
		case gjson.Number:
			n, ok := v.Number()
			return isNumber && ok && n == wanted
		case gjson.Null:
			return l.text == "null" && !l.quoted
		}
		return v.Type != gjson.JSON && v.Text() == l.text
	}
}

func resembling(core string, before, after bool) func(jsonval.Value) bool {
	has := strings.Contains
	if !before {
		has = strings.HasPrefix
	} else if !after {
		has = strings.HasSuffix
	}
	return func(v jsonval.Value) bool { return v.Type != gjson.JSON && v.Type != gjson.Null && has(v.Text(), core) }
}

// ordered compares as numbers if the value is one, or the literal is one without quotes; as times if both are; and
// otherwise strings by their bytes.
func ordered(operator string, l literal) func(jsonval.Value) bool {
	holds := func(order int) bool {
		return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2
	}
	number, isNumber := jsonval.ParseNumber(l.text)
	moment, notTime := time.Parse(time.RFC3339, l.text)
	return func(v jsonval.Value) bool {
		if v.Type == gjson.Number || isNumber && !l.quoted {
			n, ok := v.Number()
			return isNumber && ok && holds(n.Compare(number))
		}
		if notTime == nil {
			if at, err := time.Parse(time.RFC3339, v.Str); err == nil {
				return holds(at.Compare(moment))
			}
		}
		return v.Type == gjson.String && holds(strings.Compare(v.Str, l.text))
	}
}
