package filter

import (
	"fmt"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A Split is a filter as two parts: one column must have one of some values, and the rest must hold. Filters whose
// splits have the same Key can all be counted from the rest, grouped by that column.
type Split struct {
	Source Source
	Values []string // escaped, sorted and distinct
	Rest   Filter
	Key    string
}

// Splits returns each way in which f can be split.
func (f Filter) Splits() (splits []Split) {
	keys := make([]string, len(f.conditions))
	for i, c := range f.conditions {
		keys[i] = c.key()
	}
	for i, c := range f.conditions {
		if c.Op == Column && c.Values != nil && c.Source.Fields.Len() == 1 && c.Source.Fields&event.Restricted == 0 {
			others := slices.Sorted(slices.Values(slices.Delete(slices.Clone(keys), i, i+1)))
			splits = append(splits, Split{
				Source: c.Source, Values: c.Values, Rest: of(slices.Delete(slices.Clone(f.conditions), i, i+1)...),
				Key: fmt.Sprintf("%d %q %q", c.Source.Fields, c.Source.Key, others),
			})
		}
	}
	return splits
}

// key returns a text that is the same for two parsed conditions only if they select the same events.
func (x *Expr) key() string {
	key := fmt.Sprintf("(%d %d %q %q %d %d", x.Op, x.Source.Fields, x.Source.Key, x.Values, x.Min, x.Max)
	if x.Op > Not && x.Values == nil {
		key += fmt.Sprintf(" %q", x.text)
	}
	for _, operand := range x.Operands {
		key += operand.key()
	}
	return key + ")"
}
