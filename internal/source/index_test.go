package source

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// The index takes just the texts that the library finds valid and compact, and gives up on no others but deep ones.
func FuzzIndexAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		trailCall, trailCall[:50], "", `{"a":1,}`, `[1,]`, `[,1]`, `{"a"1}`, `{a:1}`, `{"a":}`, `[01]`, `[-0.5e+3,0,true,null]`, `[1.]`, `[tru]`, `[1}`,
		`[1 ]`, `[1:2]`, `{}{}`, `"\ud800"`, `"\u00e9\/é\\"`, `"\x"`, `"a\`, "\"12345678\t9\"", "\"12345678\xff12345678\"", "\"\x7f\"", `[1"a"]`,
		strings.Repeat("[", 70) + strings.Repeat("]", 70),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		compact, err := jsontext.AppendFormat(nil, text, freeJSON...)
		var d document
		if got, want := d.tryIndex(text), err == nil && string(compact) == text; got != want && (got || d.depth <= deepestUnchecked) {
			t.Errorf("%q: got %t, and the library %q, %v", text, got, compact, err)
		}
		if v, parseErr := d.parse(text); (parseErr == nil) != (err == nil) || err == nil && v.raw() != string(compact) {
			t.Errorf("%q became %q, %v", text, v.raw(), parseErr)
		}
	})
}
