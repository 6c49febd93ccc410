package event

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// A spelling is a field's place in an event's JSON, with the punctuation that goes before its value.
type spelling struct {
	field Field
	group Field  // the first field of its object, or 0 for the event itself
	first string // before the first value that its object has
	next  string // before any other
	quote bool
}

var spellings = spell(All.Paths())

// spell returns the spellings of the fields after the id, given the path of each. A field that is added to the catalogue
// joins its object, and comes before those that the server assigns, at which proofs cut an event's text.
func spell(paths []string) (all []spelling) {
	groups := map[string]Field{}
	for f := Timestamp; int(f) < len(paths); f++ {
		group, name, nested := strings.Cut(paths[f], ".")
		if !nested {
			name = group
		}
		s := spelling{field: f, quote: f < NumFields && (f.Type() == String || f.Type() == Time)}
		key := `"` + name + `":`
		if s.quote {
			key += `"`
		}
		if s.first, s.next = ","+key, ","+key; nested {
			groups[group] = cmp.Or(groups[group], f)
			s.first, s.group = `,"`+group+`":{`+key, groups[group]
		}
		all = append(all, s)
	}
	place := func(s spelling) int {
		if (Assigned | Writer).Has(s.field) {
			return len(paths) + int(s.field)
		}
		return int(cmp.Or(s.group, s.field))
	}
	slices.SortStableFunc(all, func(a, b spelling) int { return place(a) - place(b) })
	return all
}

// AppendJSON appends the projected fields of e as a JSON object. The id is always among them.
func (e *Event) AppendJSON(dst []byte, p Projection) []byte {
	dst = AppendID(append(dst, `{"id":`...), e.ID)
	var open Field
	for i := range spellings {
		s := &spellings[i]
		f, value := s.field, e.Values[s.field]
		if !p.Fields.Has(f) || value == nil && !(Assigned|1<<Timestamp|1<<Metadata).Has(f) {
			continue
		}
		before := s.next
		if s.group != open {
			if open != 0 {
				dst = append(dst, '}')
			}
			before, open = s.first, s.group
		}
		switch f {
		case Metadata:
			dst = e.appendLabels(dst, p.labels)
		case Timestamp:
			dst = e.Timestamp.Append(append(dst, before...))
		case ReceivedAt:
			dst = e.ReceivedAt.Append(append(dst, before...))
		case Seq:
			dst = strconv.AppendInt(append(dst, before...), e.Seq, 10)
		default:
			dst = append(append(dst, before...), value...)
		}
		if s.quote {
			dst = append(dst, '"')
		}
	}
	if open != 0 {
		dst = append(dst, '}')
	}
	if erased := e.Erased & p.Fields; erased != 0 {
		dst = erased.AppendJSON(append(dst, `,"`+ErasedKey+`":`...))
	}
	return append(dst, '}')
}

// AppendSent appends e as a producer would send it.
func (e *Event) AppendSent(dst []byte) []byte { return e.AppendJSON(dst, Projection{Fields: Sent}) }

// ErasedKey names the member, or the column, in which a read lists the fields that it asked for and that have been erased.
const ErasedKey = "erased"

// AppendJSON appends the paths of s as a JSON array.
func (s Set) AppendJSON(dst []byte) []byte {
	dst = append(dst, '[')
	for f := range s.Fields() {
		if dst[len(dst)-1] != '[' {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, '"'), f.String()...), '"')
	}
	return append(dst, ']')
}

// appendLabels appends the metadata member, unless it would be empty.
func (e *Event) appendLabels(dst []byte, only map[string]bool) []byte {
	start, before := len(dst), `,"metadata":{"`
	for _, label := range e.Labels {
		if only != nil && !only[string(label.Key)] {
			continue
		}
		dst = append(append(dst, before...), label.Key...)
		dst = append(append(dst, `":"`...), label.Value...)
		before = `","`
	}
	if len(dst) == start {
		return dst
	}
	return append(dst, `"}`...)
}

// AppendID appends id as a JSON string.
func AppendID(dst []byte, id uuid.UUID) []byte {
	return append(AppendUUID(append(dst, '"'), id[:]), '"')
}

// AppendUUID appends 16 bytes in the usual spelling of a UUID, without the allocation of its String method.
func AppendUUID(dst, id []byte) []byte {
	n := len(dst)
	dst = append(dst, "00000000-0000-0000-0000-000000000000"...)
	hex.Encode(dst[n:], id[:4])
	hex.Encode(dst[n+9:], id[4:6])
	hex.Encode(dst[n+14:], id[6:8])
	hex.Encode(dst[n+19:], id[8:10])
	hex.Encode(dst[n+24:], id[10:16])
	return dst
}
