package event

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzIsCompactMissesNoWhiteSpace(f *testing.F) {
	for _, seed := range []string{`["a b"]`, `[ ]`, `[1 ]`, `[1  ,2]`, `[1,  2]`, `{"a" :1}`, `{"a": 1}`, `{ "a":1}`, `{"a":"b c" }`, "[1,\t2]", "[\n]", "[\r]", " 1"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		want := jsontext.Value(text).Clone()
		if want.Compact() == nil && isCompact(text) && len(want) != len(text) {
			t.Errorf("%q passed for compact", text)
		}
	})
}
