package format1

import (
	"bytes"
	"context"

	"github.com/auditapi/auditapi/internal/pg"
)

// A dictionary has the words of one log by their numbers: what its events repeat. It is not checked by itself, since
// a changed word gives changed events.
type dictionary map[int64]word

// A word is stored as its class, and then each part with a zero byte behind it.
type word struct {
	class byte
	parts [][]byte // nil for those that are absent
}

// The classes of words.
const (
	classKind  = 'k' // a value for each of kindFields
	classKey   = 'n' // the key of a label
	classLabel = 'v' // a key and its value
	className  = 'm' // of a member of context, with the punctuation around it
)

const (
	noWord     = 0 // says that a row spells the text out, as the dictionary was full
	absentPart = "\x02"
)

func readDictionary(ctx context.Context, p *pg.Pipeline) (dictionary, error) {
	d := dictionary{}
	var number int64
	var text []byte
	pg.ForEach(p.Queue(`SELECT number, text FROM words WHERE log = $1`), []any{&number, &text}, func() { d.add(number, text) })
	return d, p.Flush(ctx)
}

// add keeps text. It leaves out what is no word.
func (d dictionary) add(number int64, text []byte) {
	if number == noWord || len(text) < 2 {
		return
	}
	w := word{class: text[0], parts: bytes.Split(text[1:len(text)-1], []byte{0})}
	for i, part := range w.parts {
		if string(part) == absentPart {
			w.parts[i] = nil
		}
	}
	if len(w.parts) == map[byte]int{classKind: len(kindFields), classKey: 1, classLabel: 2, className: 1}[w.class] {
		d[number] = w
	}
}

// parts returns the parts of a word of the given class, or nil if there is no such word.
func (d dictionary) parts(number int64, class byte) [][]byte {
	if w := d[number]; w.class == class {
		return w.parts
	}
	return nil
}
