package scope

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// The limits on filters.
const (
	MaxFilters = 40  // so that a scope stays within the 10,000 parameters that package url reads
	MaxValues  = 200 // of one filter
)

// LabelPrefix starts the name of a filter on metadata.
const LabelPrefix = "metadata."

// A Filter selects the events that have one of its values in one of its fields.
type Filter struct {
	Name   string
	Fields event.Set
	Key    []byte   // escaped; set when Fields is Metadata
	Values []string // escaped, sorted and distinct
}

// Filters selects the events that all of them select. They are sorted by name.
type Filters []Filter

var fieldsByFilter = func() map[string]event.Set {
	fields := map[string]event.Set{}
	for f := range event.All.Fields() {
		if name := f.Filter(); name != "" {
			fields[name] |= f.Set()
		}
	}
	return fields
}()

// FilterNames returns the names of the filters, apart from those on metadata, in order.
func FilterNames() []string { return slices.Sorted(maps.Keys(fieldsByFilter)) }

// ParseFilters reads parameters that must all be filters.
func ParseFilters(params url.Values) (Filters, error) {
	if len(params) > MaxFilters {
		return nil, fmt.Errorf("there are more than %d filters", MaxFilters)
	}
	filters := make(Filters, 0, len(params))
	for name, values := range params {
		filters = append(filters, Filter{Name: name, Values: slices.Clone(values)})
	}
	slices.SortFunc(filters, func(a, b Filter) int { return strings.Compare(a.Name, b.Name) })
	for i := range filters {
		if err := filters[i].resolve(); err != nil {
			return nil, err
		}
	}
	return filters, nil
}

// resolve completes a filter that has only its name and its values as they were given.
func (f *Filter) resolve() error {
	f.Fields = fieldsByFilter[f.Name]
	if key, ok := strings.CutPrefix(f.Name, LabelPrefix); ok && key != "" && len(key) <= event.MaxFilterable {
		f.Fields, f.Key = event.Metadata.Set(), event.Escape(key)
	}
	if f.Fields == 0 {
		return fmt.Errorf("%.80q is unknown; the filters are %s and metadata.KEY", f.Name, strings.Join(FilterNames(), ", "))
	}
	return f.escape()
}

// escape checks the values as they were given, and puts them in their form.
func (f *Filter) escape() error {
	if len(f.Values) > MaxValues {
		return fmt.Errorf("%s has more than %d values; split the read", f.Name, MaxValues)
	}
	for i, value := range f.Values {
		switch {
		case value == "":
			return emptyError(f.Name)
		case len(value) > event.MaxFilterable:
			return fmt.Errorf("%s is longer than %d bytes, which no event's value is", f.Name, event.MaxFilterable)
		case f.Fields.Has(event.Outcome) && event.OutcomeIndex([]byte(value)) < 0:
			return fmt.Errorf("outcome must be one of %s; repeat the parameter for several", strings.Join(event.Outcomes[:], ", "))
		}
		f.Values[i] = string(event.Escape(value))
	}
	slices.Sort(f.Values)
	f.Values = slices.Compact(f.Values)
	return nil
}

// Accepts reports whether an escaped value is one of f's.
func (f *Filter) Accepts(value []byte) bool {
	_, found := slices.BinarySearch(f.Values, string(value))
	return found
}

// Matches reports whether f selects e.
func (f *Filter) Matches(e *event.Event) bool {
	if f.Key != nil {
		return f.Accepts(e.Label(f.Key))
	}
	for field := range f.Fields.Fields() {
		if f.Accepts(e.Values[field]) {
			return true
		}
	}
	return false
}

// Fields returns those that the filters look at.
func (fs Filters) Fields() (fields event.Set) {
	for i := range fs {
		fields |= fs[i].Fields
	}
	return fields
}

// Blind replaces each value of a filter on a restricted field with its hash, which is what the store can match.
func (fs Filters) Blind(hash func([]byte) []byte) {
	for i := range fs {
		if f := &fs[i]; f.Fields&event.Restricted != 0 {
			for j, value := range f.Values {
				f.Values[j] = string(hash([]byte(value)))
			}
			slices.Sort(f.Values)
		}
	}
}

// Unmatched returns the first filter that does not select e, or nil.
func (fs Filters) Unmatched(e *event.Event) *Filter {
	for i := range fs {
		if !fs[i].Matches(e) {
			return &fs[i]
		}
	}
	return nil
}

// Unimplied returns the first of fs that does not follow from others, or nil if others select no event
// that fs leave out.
func (fs Filters) Unimplied(others Filters) *Filter {
	for i := range fs {
		implied := slices.ContainsFunc(others, func(other Filter) bool {
			return other.Name == fs[i].Name &&
				!slices.ContainsFunc(other.Values, func(value string) bool { return !fs[i].Accepts([]byte(value)) })
		})
		if !implied {
			return &fs[i]
		}
	}
	return nil
}

func (f *Filter) String() string { return f.Name + "=" + strings.Join(f.Values, " or ") }
