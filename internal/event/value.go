package event

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Each function here takes valid JSON and, where it is already canonical, returns a part of it.

var (
	errNotString  = errors.New("must be a string")
	errNotInteger = errors.New("must be a whole number that fits in 64 bits")
	errTooLong    = fmt.Errorf("is longer than %d bytes, the limit for a value that filters match", MaxFilterable)
	errTooDeep    = fmt.Errorf("is nested to a depth of more than %d", MaxDepth)
)

// unquote returns the text of a string, or nil for any other value.
func unquote(value jsontext.Value) []byte {
	if len(value) == 0 || value[0] != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value)
	return text
}

// escaped returns a string as [Escape] spells it.
func escaped(value jsontext.Value) ([]byte, error) {
	switch text := unquote(value); {
	case text == nil:
		return nil, errNotString
	case len(text) == len(value)-2: // every escape is longer than what it stands for
		return text, nil
	default:
		return Escape(string(text)), nil
	}
}

func filterable(value jsontext.Value) ([]byte, error) {
	if len(value) > MaxFilterable && len(unquote(value)) > MaxFilterable {
		return nil, errTooLong
	}
	return escaped(value)
}

func integer(value jsontext.Value) ([]byte, error) {
	n, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil {
		return nil, errNotInteger
	}
	if n == 0 {
		return value[len(value)-1:], nil // -0
	}
	return value, nil
}

// compact returns any value without the white space between its tokens.
func compact(value jsontext.Value) ([]byte, error) {
	if len(value) > 2*MaxDepth && tooDeep(value) {
		return nil, errTooDeep
	}
	if isCompact(value) {
		return value, nil
	}
	value = value.Clone()
	err := value.Compact()
	return value, err
}

// isCompact is true of most compact values, and of no others. White space between tokens has punctuation on one
// side, which that in a name such as "A. Holder" has not.
func isCompact(value []byte) bool {
	if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\t') >= 0 || bytes.IndexByte(value, '\r') >= 0 {
		return false
	}
	for {
		i := bytes.IndexByte(value, ' ')
		if i < 0 {
			return true
		} else if i == 0 || i == len(value)-1 || strings.IndexByte(",:[{", value[i-1]) >= 0 || strings.IndexByte(",:]}", value[i+1]) >= 0 {
			return false
		}
		value = value[i+1:]
	}
}

func tooDeep(value jsontext.Value) bool {
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= MaxDepth {
		return false
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	for dec.StackDepth() <= MaxDepth {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
