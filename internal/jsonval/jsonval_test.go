package jsonval

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func of(json string) Value { return Of([]byte(json)) }

func TestNumbersCompareAsFractionsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	spell := func() string {
		return pick("", "-") + pick("0", "1", "10", "12", "9007199254740992", "9007199254740993") +
			pick("", ".0", ".5", ".050", ".000000000000000000001") + pick("", "e1", "E-1", "e+40", "e-40")
	}
	for range 5000 {
		left, right := spell(), spell()
		a, _ := ParseNumber(left)
		b, _ := ParseNumber(right)
		x, _ := new(big.Rat).SetString(left)
		y, _ := new(big.Rat).SetString(right)
		if got := a.Compare(b); got != x.Cmp(y) || (got == 0) != (a == b) {
			t.Fatalf("%s against %s gives %d", left, right, got)
		}
		if z, _ := new(big.Rat).SetString(a.String()); z.Cmp(x) != 0 {
			t.Fatalf("%s is written as %v", left, a)
		}
	}
	for _, text := range []string{"", "-", "01", "1.", ".5", "1e", "+1", "1 ", "0x10", "NaN", "1_000", "1e1_0"} {
		if _, ok := ParseNumber(text); ok {
			t.Errorf("%q is taken for a number", text)
		}
	}
}

func TestAPathGoesThroughArraysAndIntoStrings(t *testing.T) {
	v := of(`{"a":[{"b":1},[{"b":[2,[3]]}],"{\"b\": \"x\"}",{"c":4}],"\u0061":{"b":null},"s":"{broken"}`)
	for path, want := range map[string]string{"a.b": "1 2 3 x null", "s": "{broken", "s.broken": "", "b": ""} {
		var found []string
		v.Any(strings.Split(path, "."), func(v Value) bool {
			found = append(found, v.Text())
			return false
		})
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}

func TestDiffGoesByMeaning(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a":"Jos\u00e9","n":1.0,"o":{"x":1,"y":2}}`, `{"o":"{\"y\": 2, \"x\": 1e0}","n":1,"a":"José"}`, "[]"},
		{`{"a":1,"o":{"x":1,"y":[1,2]}}`, `{"b":null,"o":{"x":1,"y":[2,1]}}`, `[["a"] ["b"] ["o" "y"]]`},
		{``, `{"a":{"b":1},"e":{}}`, `[["a" "b"] ["e"]]`},
		{`{"n":9007199254740992}`, `{"n":9007199254740993}`, `[["n"]]`},
		{`{"n":1,"":1}`, `{"n":"1"}`, `[[""] ["n"]]`},
		{`"x"`, `{"a":1}`, `[[]]`},
		{`{"a":1,"a":2}`, `{"a":2}`, `[[]]`},
	} {
		paths := [][]string{}
		Diff(of(c.before), of(c.after), func(path []string) {
			if paths = append(paths, slices.Clone(path)); !DifferAt(of(c.before), of(c.after), path) {
				t.Errorf("%s and %s do not differ at %q", c.before, c.after, path)
			}
		})
		if got := fmt.Sprintf("%q", paths); got != c.want || Equal(of(c.before), of(c.after)) != (len(paths) == 0) {
			t.Errorf("%s and %s differ at %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestDeepJSONInAStringEndsAtTheBound(t *testing.T) {
	v := of(`"` + strings.Repeat("[", 9000) + `\"\\u00e9\"` + strings.Repeat("]", 9000) + `"`)
	if v.AnyText(func(text string) bool { return text == "é" }) || !Equal(v, of(string(v.AppendCanonical(nil)))) {
		t.Error("it went all the way down, or lost its way")
	}
}
