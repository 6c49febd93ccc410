package source

import (
	"encoding/base64"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// An Attribute is one of a CloudEvent's, such as its type.
type Attribute struct {
	Name  string
	Value []byte
}

// CloudEvent returns the JSON of a CloudEvent that came in binary mode, with its attributes in headers and its
// data as the message.
func CloudEvent(attributes []Attribute, data []byte) []byte {
	text := []byte("{")
	for _, a := range attributes {
		text = append(AppendBytes(append(AppendBytes(text, []byte(a.Name)), ':'), a.Value), ',')
	}
	if text = append(text, `"data":`...); jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) {
		return append(append(text, data...), '}')
	}
	return append(AppendBytes(text, data), '}')
}

// AppendBytes appends b as a JSON string if it is text, as {"base64": …} if not, and as null if it is nil.
func AppendBytes(dst, b []byte) []byte {
	switch {
	case b == nil:
		return append(dst, "null"...)
	case !utf8.Valid(b):
		return append(base64.StdEncoding.AppendEncode(append(dst, `{"base64":"`...), b), `"}`...)
	}
	dst, _ = jsontext.AppendQuote(dst, b)
	return dst
}
