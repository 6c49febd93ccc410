package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A dictionary numbers what the events of one log repeat. It is bounded, and takes words as they first
// come until their quota is used. So a word either has its number in every event of the log or is spelled
// out in every one, and a filter has only one form to look for.
//
// A dictionary that readers can see never changes; a writer adds to a clone.
type dictionary struct {
	words     []word // by number
	numbers   map[string]int32
	taken     map[string]int // by quota
	labelKeys int            // that have a numbered label
	bytes     int
}

// A word's text is its class followed by texts, which have no control bytes.
type word struct {
	text  []byte
	hash  int64    // of the dictionary up to here
	parts [][]byte // nil for those that are absent
}

// The classes of words.
const (
	classKind  = 'k' // a value for each of kindFields
	classKey   = 'n' // the key of a label
	classLabel = 'v' // a key and its value
	className  = 'm' // of a member of context, with the punctuation around it

	partEnd    = 0
	partAbsent = 2
)

// The numbers that no word has.
const (
	noWord    = 0
	everyKind = 1 // names the tallies of all events
	firstWord = 2
)

// The quotas. Together they keep numbers within two digits of base 255.
const (
	maxKinds        = 16_384
	maxKeys         = 1024
	maxLabels       = 45_000
	maxLabelsPerKey = 1024
	maxWordBytes    = 1024
	maxWordsBytes   = 6 << 20
)

// kindFields are the fields that have few values, and come in few combinations.
var kindFields = [...]event.Field{
	event.ActivityType, event.ActivityGroup, event.ActivityStatus, event.Outcome, event.ErrorCode,
	event.ParentFlowType, event.ParentFlowGroup, event.TargetFlowType, event.TargetFlowGroup,
	event.EntityType, event.ActorIDType, event.ActorType, event.ActorRole,
}

// emptyDictionary stands in for one that has not been read. It has no room, so it proves no word unused.
var emptyDictionary = func() *dictionary {
	d := newDictionary()
	d.bytes = maxWordsBytes
	return d
}()

func newDictionary() *dictionary {
	return &dictionary{words: make([]word, firstWord), numbers: map[string]int32{}, taken: map[string]int{}}
}

func (d *dictionary) clone() *dictionary {
	c := *d
	c.words, c.numbers, c.taken = slices.Clone(d.words), maps.Clone(d.numbers), maps.Clone(d.taken)
	return &c
}

// A version identifies the contents of a dictionary. The count alone would not do, since a restore from
// backup hands numbers out again.
type version struct {
	words int32
	hash  int64
}

func (d *dictionary) version() version {
	return version{int32(len(d.words) - firstWord), d.words[len(d.words)-1].hash}
}

// extends reports whether d is the dictionary of that version, or a later state of it.
func (d *dictionary) extends(v version) bool {
	return v.words <= d.version().words && d.words[firstWord+v.words-1].hash == v.hash
}

// memory estimates the bytes that d holds.
func (d *dictionary) memory() uint32 {
	return uint32(512 + 2*d.bytes + 160*len(d.words) + 24*len(kindFields)*d.taken[string(classKind)])
}

// spell appends the text of a word.
func spell(dst []byte, class byte, parts ...[]byte) []byte {
	dst = append(dst, class)
	for _, part := range parts {
		if part == nil {
			dst = append(dst, partAbsent)
		}
		dst = append(append(dst, part...), partEnd)
	}
	return dst
}

// find returns the number of a word, or noWord.
func (d *dictionary) find(class byte, parts ...[]byte) int32 {
	var buf [256]byte
	return d.numbers[string(spell(buf[:0], class, parts...))]
}

// admits reports whether there is room for a new word. Once it is false for a word, it stays false.
func (d *dictionary) admits(text []byte) bool {
	if len(text) > maxWordBytes || d.bytes >= maxWordsBytes {
		return false
	}
	switch taken := d.taken[string(text[:1])]; text[0] {
	case classKind:
		return taken < maxKinds
	case classKey, className:
		return taken < maxKeys
	default:
		ofKey := d.taken[string(keyQuota(text))]
		return taken < maxLabels && ofKey < maxLabelsPerKey && (ofKey > 0 || d.labelKeys < maxKeys)
	}
}

// keyQuota returns the start of a label's text, which the labels of its key share.
func keyQuota(text []byte) []byte { return text[:bytes.IndexByte(text, partEnd)+1] }

// add numbers a word, and keeps text.
func (d *dictionary) add(text []byte) int32 {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, uint64(d.version().hash)), text...))
	w := word{text: text, hash: int64(binary.BigEndian.Uint64(sum[:])), parts: bytes.Split(text[1:len(text)-1], []byte{partEnd})}
	for i, part := range w.parts {
		if len(part) == 1 && part[0] == partAbsent {
			w.parts[i] = nil
		}
	}
	number := int32(len(d.words))
	d.words, d.numbers[string(text)] = append(d.words, w), number
	d.bytes += len(text)
	d.taken[string(text[:1])]++
	if text[0] == classLabel {
		if d.taken[string(keyQuota(text))]++; d.taken[string(keyQuota(text))] == 1 {
			d.labelKeys++
		}
	}
	return number
}

// word returns the parts of a word of the given class, or nil if there is no such word.
func (d *dictionary) word(number int32, class byte) [][]byte {
	if number < firstWord || int(number) >= len(d.words) || d.words[number].text[0] != class {
		return nil
	}
	return d.words[number].parts
}
