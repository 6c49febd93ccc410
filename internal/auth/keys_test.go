package auth

import (
	"strings"
	"testing"
)

func TestAKeysNameIsCountedInCharacters(t *testing.T) {
	for name, valid := range map[string]bool{"": true, strings.Repeat("é", 100): true, strings.Repeat("e", 101): false, "a\n": false} {
		r := KeyRequest{Name: name, Terms: Terms{Can: []Permission{Read}}}
		if err := r.check(); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
