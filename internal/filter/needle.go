package filter

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// A needle is text that is sought in values.
type needle struct {
	text      []byte // folded, if anyCase is set
	anyCase   bool
	escapable bool // JSON has a short escape for one of its characters
}

func newNeedle(text string, anyCase bool) *needle {
	n := &needle{text: []byte(text), escapable: strings.ContainsAny(text, "\"\\/\b\f\n\r\t")}
	// Text with no letter, such as an address, is found the same in any case.
	if n.anyCase = anyCase && strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || unicode.IsLetter(r) }); n.anyCase {
		n.text = appendFolded(nil, n.text)
	}
	return n
}

// mayBeIn reports false only if no value in some JSON, or in JSON inside its strings, has the needle.
func (n *needle) mayBeIn(json []byte) bool {
	return n.isIn(json) || bytes.IndexByte(json, '\\') >= 0 && (n.escapable || bytes.Contains(json, []byte(`\u`)))
}

func (n *needle) isInString(text string) bool {
	return n.isIn(unsafe.Slice(unsafe.StringData(text), len(text)))
}

var foldBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (n *needle) isIn(text []byte) bool {
	const short = 128
	switch {
	case !n.anyCase:
		return bytes.Contains(text, n.text)
	case len(text) <= short:
		return bytes.Contains(appendFolded(make([]byte, 0, short), text), n.text)
	}
	buf, _ := foldBuffers.Get().(*[]byte)
	defer foldBuffers.Put(buf)
	*buf = appendFolded((*buf)[:0], text)
	return bytes.Contains(*buf, n.text)
}

// appendFolded appends text with one letter for all that differ only in case.
func appendFolded(dst, text []byte) []byte {
	const ones = 0x0101010101010101
	for len(text) > 0 {
		if len(text) >= 8 {
			if eight := binary.LittleEndian.Uint64(text); eight&(0x80*ones) == 0 {
				capitals := (eight + (0x80-'A')*ones) &^ (eight + (0x7f-'Z')*ones) & (0x80 * ones)
				dst, text = binary.LittleEndian.AppendUint64(dst, eight|capitals>>2), text[8:]
				continue
			}
		}
		r, size := utf8.DecodeRune(text)
		dst, text = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r))), text[size:]
	}
	return dst
}
