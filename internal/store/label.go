package store

import (
	"bytes"
	"hash/crc32"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pack"
)

// The labels column holds an event's metadata, and its kind's fields if the dictionary had no room for
// the kind. A fence stands before and after each label and occurs nowhere else, so SQL finds a label
// exactly with LIKE. A label is one of:
//
//	the label's number
//	its key's number, packed value
//	noWord, key, keyEnd, packed value
//
// UTF-8 uses neither of these bytes.
const (
	fence  = 0xff
	keyEnd = 0xfe
)

// fieldKey returns the key under which a field is a label. No metadata key has its first byte.
func fieldKey(f event.Field) []byte { return fieldKeys[f][:] }

const fieldMark = 1

var fieldKeys = func() (keys [event.NumFields][2]byte) {
	for f := range keys {
		keys[f] = [2]byte{fieldMark, 'A' + byte(f)}
	}
	return keys
}()

// A numberer gives the number of a word, or noWord. Readers look words up, and a writer also adds them.
type numberer func(class byte, key, value []byte) int32

func (d *dictionary) number(class byte, key, value []byte) int32 {
	if class == classKey {
		return d.find(class, key)
	}
	return d.find(class, key, value)
}

// appendLabel appends a fence and a label.
func appendLabel(dst []byte, number numberer, key, value []byte) []byte {
	if n := number(classLabel, key, value); n != noWord {
		return append(dst, fence, byte(n/255), byte(n%255))
	}
	n := number(classKey, key, nil)
	if dst = append(dst, fence, byte(n/255), byte(n%255)); n == noWord {
		dst = append(append(dst, key...), keyEnd)
	}
	if packed := pack.Append(dst, value); bytes.IndexByte(packed[len(dst):], fence) < 0 {
		return packed
	}
	return pack.AppendVerbatim(dst, value)
}

// readLabels gives e the labels in a column, and reports whether the column was well formed.
func (d *dictionary) readLabels(e *event.Event, column []byte, scratch *[]byte) bool {
	for len(column) > 1 {
		end := 3
		for end < len(column) && column[end] != fence {
			end++
		}
		if end >= len(column) {
			return false
		}
		var label event.Label
		n, rest := int32(column[1])*255+int32(column[2]), column[3:end]
		if parts := d.word(n, classLabel); parts != nil {
			label = event.Label{Key: parts[0], Value: parts[1]}
		} else if parts := d.word(n, classKey); parts != nil {
			label = event.Label{Key: parts[0], Value: pack.Unpack(scratch, rest)}
		} else if key, value, ok := bytes.Cut(rest, []byte{keyEnd}); ok && n == noWord && len(key) > 0 {
			label = event.Label{Key: key, Value: pack.Unpack(scratch, value)}
		} else {
			return false
		}
		if label.Key[0] != fieldMark {
			e.Labels = append(e.Labels, label)
		} else if len(label.Key) == 2 && label.Key[1]-'A' < event.NumFields {
			e.Values[label.Key[1]-'A'] = label.Value
		}
		column = column[end:]
	}
	return true
}

// labelPattern returns the LIKE pattern for the events that have a label.
func (d *dictionary) labelPattern(key, value []byte) []byte {
	pattern := []byte{'%'}
	for _, c := range appendLabel(nil, d.number, key, value) {
		if c == '%' || c == '_' || c == '\\' {
			pattern = append(pattern, '\\')
		}
		pattern = append(pattern, c)
	}
	return append(pattern, fence, '%')
}

// A term is what a tally counts. A word has one for each outcome, and its tallies are exact. A label that
// is no word has a hash for its term, which others may share: its tallies only say where to look.
type term = int32

const outcomeBits = 2

// An event with more than maxHashed labels is tallied under anyLabel, and not under a hash for each.
const (
	maxHashed      = 32
	anyLabel  term = -1
)

func wordTerm(number int32, outcome int) term { return number<<outcomeBits | int32(outcome) }

func outcomeOf(t term) int { return int(t & (1<<outcomeBits - 1)) }

func hashedTerm(key, value []byte) term {
	return int32(crc32.Update(crc32.ChecksumIEEE(key), castagnoli, value) | 1<<31)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)
