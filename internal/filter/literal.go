package filter

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A literal is a value as a filter gives it.
type literal struct {
	text   string
	quoted bool
	stars  []int // where text has one that was not escaped
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// parseLiteral reads a word that is all in quotes, or has none.
func parseLiteral(word string) (literal, error) {
	l, rest, err := cutLiteral(word, `"'`)
	if err == nil && rest != "" {
		err = errors.New("only a part of this is in quotes; put all of it in one pair, with any wildcard")
	}
	return l, err
}

// cutLiteral reads the quoted string at the start of a text, or else all before the first of some bytes.
func cutLiteral(text, stop string) (l literal, rest string, err error) {
	if text != "" && isQuote(text[0]) {
		return cutQuoted(text)
	}
	end := strings.IndexAny(text+stop, stop)
	for i := range end {
		if text[i] == '*' {
			l.stars = append(l.stars, i)
		}
	}
	l.text = text[:end]
	return l, text[end:], nil
}

var errEscape = errors.New(`this has a bad escape; write \\ for a backslash, \" for a quote and \* for a star`)

// cutQuoted takes JSON's escapes, and also \* and \'.
func cutQuoted(text string) (l literal, rest string, err error) {
	var decoded []byte
	json := []byte{'"'} // what has come since the last star
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == text[0] || c == '*':
			if decoded, err = jsontext.AppendUnquote(decoded, append(json, '"')); err != nil {
				return l, "", errEscape
			} else if c != '*' {
				return literal{string(decoded), true, l.stars}, text[i+1:], nil
			}
			l.stars, decoded, json = append(l.stars, len(decoded)), append(decoded, c), json[:1]
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '*' && text[i] != '\'' {
				json = append(json, c)
			}
			json = append(json, text[i])
		case c < ' ' || c == '"':
			json = fmt.Appendf(json, `\u%04x`, c)
		default:
			json = append(json, c)
		}
	}
	return l, "", errors.New("a quote is not closed")
}

// wildcards returns the text between those that a literal has at its ends.
func (l literal) wildcards() (core string, before, after bool, err error) {
	core, stars := l.text, l.stars
	if after = len(stars) > 0 && stars[len(stars)-1] == len(core)-1; after {
		core, stars = core[:len(core)-1], stars[:len(stars)-1]
	}
	if before = len(stars) > 0 && stars[0] == 0; before {
		core, stars = core[1:], stars[1:]
	}
	if len(stars) > 0 {
		err = errors.New(`a wildcard can stand only at either end; join two terms with AND, or write \* inside quotes for a star`)
	}
	return core, before, after, err
}
