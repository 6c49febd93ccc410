package site

import (
	"strings"
	"testing"
)

func TestASitesNameIsCountedInCharacters(t *testing.T) {
	for name, valid := range map[string]bool{"": false, strings.Repeat("é", 128): true, strings.Repeat("e", 129): false, "a b": false} {
		if err := CheckName(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
