package event

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Projection is the part of each event that a read asks for.
type Projection struct {
	Fields Set
	// labels, unless nil, narrows Metadata to these escaped keys.
	labels map[string]bool
}

// projectionNames maps what a caller may write to the fields that it stands for.
var projectionNames = func() map[string]Set {
	names := map[string]Set{"standard": Standard, "restricted": Restricted}
	for f := range All.Fields() {
		names[f.String()] = f.Set()
		if group := f.Group(); group != "" {
			names[group] |= f.Set() & Clear
		}
	}
	return names
}()

// ParseProjection reads a list of field paths, group names, metadata.KEY, "standard" and "restricted".
// No names at all means "standard".
func ParseProjection(names []string) (Projection, error) {
	if len(names) == 0 {
		return Projection{Fields: Standard}, nil
	}
	fields, labels := Keys, map[string]bool{}
	for _, name := range names {
		if set, ok := projectionNames[name]; ok {
			fields |= set
		} else if key, ok := strings.CutPrefix(name, "metadata."); ok && key != "" {
			labels[string(Escape(key))] = true
		} else {
			return Projection{}, fmt.Errorf("%.80q is not a field; use standard, restricted, metadata.KEY or any of %s",
				name, strings.Join(All.Paths(), ", "))
		}
	}
	if fields.Has(Metadata) || len(labels) == 0 {
		return Projection{Fields: fields}, nil
	}
	return Projection{Fields: fields | Metadata.Set(), labels: labels}, nil
}

// LabelKeys returns, in order, the escaped keys to which p narrows Metadata, or nil if it does not.
func (p Projection) LabelKeys() []string { return slices.Sorted(maps.Keys(p.labels)) }
