package filter

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// The limits on plain parameters.
const (
	MaxParams = 40  // so that a scope stays within the 10,000 parameters that package url reads
	MaxValues = 200 // of one
)

// Parameter is the name of the one that holds an expression. LabelPrefix starts the name of one on metadata.
const (
	Parameter   = "filter"
	LabelPrefix = "metadata."
)

// A Param is a plain parameter. It selects the events that have one of its values, exactly.
type Param struct {
	Name string
	Source
	Values []string // escaped, sorted and distinct
}

// Params selects the events that all of them select. They are sorted by name.
type Params []Param

var fieldsByParam = func() map[string]event.Set {
	fields := map[string]event.Set{}
	for f := range event.All.Fields() {
		if name := f.Filter(); name != "" {
			fields[name] |= f.Set()
		}
	}
	return fields
}()

// ParamNames returns the names of the plain parameters, apart from the ones on metadata, in order.
func ParamNames() []string { return slices.Sorted(maps.Keys(fieldsByParam)) }

// Parse reads parameters that must all be plain ones or [Parameter].
func Parse(given url.Values) (Filter, error) {
	texts, hasExpression := given[Parameter]
	if hasExpression {
		given = maps.Clone(given)
		delete(given, Parameter)
	}
	params, err := ParseParams(given)
	if err != nil || !hasExpression {
		return params.Filter(), err
	} else if len(texts) != 1 {
		return Filter{}, fmt.Errorf("%s is given %d times; give it once, with AND between the parts", Parameter, len(texts))
	}
	f := params.Filter()
	x, err := f.expression.parse(texts[0])
	if err != nil {
		return Filter{}, err
	} else if x.Op == And {
		return f.And(of(x.Operands...)), nil
	}
	return f.And(of(x)), nil
}

// ParseParams reads parameters that must all be plain ones.
func ParseParams(given url.Values) (Params, error) {
	if len(given) > MaxParams {
		return nil, fmt.Errorf("there are more than %d filters", MaxParams)
	}
	params := make(Params, 0, len(given))
	for name := range given {
		params = append(params, Param{Name: name})
	}
	slices.SortFunc(params, func(a, b Param) int { return strings.Compare(a.Name, b.Name) })
	for i := range params {
		p := &params[i]
		if key, ok := strings.CutPrefix(p.Name, LabelPrefix); ok && key != "" && len(key) <= event.MaxFilterable {
			p.Fields, p.Key = event.Metadata.Set(), event.Escape(key)
		} else if p.Fields = fieldsByParam[p.Name]; p.Fields == 0 {
			return nil, fmt.Errorf("%.80q is unknown; the filters are %s and metadata.KEY", p.Name, strings.Join(ParamNames(), ", "))
		}
		var err error
		if p.Values, err = EscapeValues(p.Name, given[p.Name]); err != nil {
			return nil, err
		} else if len(p.Values) == 0 {
			return nil, fmt.Errorf("%s has no value; give it one or leave it out", p.Name)
		}
	}
	return params, nil
}

// EscapeValues checks those of a parameter that may be repeated, and returns them as a [Param] has them.
func EscapeValues(name string, given []string) ([]string, error) {
	if len(given) > MaxValues {
		return nil, fmt.Errorf("%s has more than %d values; split the read", name, MaxValues)
	}
	values := make([]string, len(given))
	for i, value := range given {
		switch {
		case value == "":
			return nil, fmt.Errorf("%s is empty; give it a value or leave it out", name)
		case len(value) > event.MaxFilterable:
			return nil, fmt.Errorf("%s is longer than %d bytes, which no event's value is", name, event.MaxFilterable)
		case name == event.Outcome.Filter() && event.OutcomeIndex([]byte(value)) < 0:
			return nil, fmt.Errorf("outcome must be one of %s; repeat the parameter for several", strings.Join(event.Outcomes[:], ", "))
		}
		values[i] = string(event.Escape(value))
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}

func (p *Param) term() Expr { return Expr{Op: Column, Source: p.Source, Values: p.Values} }

func (p *Param) String() string { return p.Name + "=" + strings.Join(p.Values, " or ") }

// Filter returns the filter that ps make.
func (ps Params) Filter() Filter {
	f := Filter{params: ps, conditions: make([]*Expr, len(ps))}
	for i := range ps {
		f.conditions[i] = new(ps[i].term())
	}
	return f
}

// Unmatched returns the first that does not select e, or nil.
func (ps Params) Unmatched(e *event.Event) *Param {
	for i := range ps {
		if term := ps[i].term(); !term.Matches(e) {
			return &ps[i]
		}
	}
	return nil
}

// Unimplied returns the first of ps that does not follow from others, or nil if others select no event that ps leave out.
func (ps Params) Unimplied(others Params) *Param {
	for i := range ps {
		if !others.Filter().Implies(ps[i : i+1].Filter()) {
			return &ps[i]
		}
	}
	return nil
}
