package source

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

var stringOrFraction = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\.\d+`)

// Stored ids are hashes of what the library gives, less the zeros that end a fraction.
func FuzzCanonicalAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		trailCall, `{"b":1.50e3,"a":[-0.0,"1.0\/"],"":{}}`, `{"a":1.05,"a":1.0,"a!":2}`, `{"\u0062":1,"a\"":2,"a#":3}`,
		`{"😀":1,"\uffff":2,"！":3,"é":4}`, `{"longname2":1,"longname1":2,"longname":3}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := new(document).parse(text)
		if err != nil {
			return
		}
		ordered, _ := jsontext.AppendFormat(nil, text, jsontext.AllowDuplicateNames(true), jsontext.ReorderRawObjects(true))
		want := stringOrFraction.ReplaceAllStringFunc(string(ordered), func(token string) string {
			return strings.TrimSuffix(strings.TrimRight(token, "0"), ".")
		})
		var c canonical
		c.spell(jsonValue(`{"b":{"z":1,"y":2},"a":{"c":1,"a":2,"b":3}}`), false, nil) // It remembers orders.
		for range 2 {
			if got := c.spell(v, false, nil); string(got) != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	})
}
