package insight

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// measure gives functions some lists of values, with as little memory as they can do with.
func measure(t *testing.T, values []string, functions ...string) (results []string, passes int) {
	var measures []Measure
	for _, function := range functions {
		measures = append(measures, Measure{Function: function})
	}
	s := NewNumbers(measures, 0)
	for again := true; again; again = s.EndPass() {
		passes++
		for _, value := range values {
			if _, err := s.Add([]byte(value), 2); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, function := range functions {
		results = append(results, s.Measured(function).Number)
	}
	return results, passes
}

func TestSumsAreExact(t *testing.T) {
	for values, want := range map[string]string{
		"0.1 0.2":                 "0.6 0.15 0.1 0.2",
		"9007199254740993 1\x002": "18014398509481992 3002399751580332 1 9007199254740993",
		"1e40 1 -1e40 x":          "2 0." + strings.Repeat("3", 41) + " -1e40 1e40",
		"1 0 0":                   "2 0.333333333333333 0 1",
		"x":                       "0 null null null",
	} {
		if got, _ := measure(t, strings.Fields(values), "sum", "avg", "min", "max"); strings.Join(got, " ") != want {
			t.Errorf("%q, twice each, gives %v, want %s", values, got, want)
		}
	}
	if _, err := NewNumbers([]Measure{{Function: "sum"}}, 0).Add([]byte("1e99999999"), 1); err == nil {
		t.Error("it sums a number of a hundred million digits")
	}
}

func TestSubtotalsAddUpAsSingleNumbersDo(t *testing.T) {
	lists := bytes.Split([]byte("12.50,-0.001,0,,x,1e3,99999999999.5,123456789012,1e-9,4\x005,9007199254740993"), []byte(","))
	scaled, scale := Scale(lists)
	measures := []Measure{{Function: "sum"}}
	got, want, subtotal := NewNumbers(measures, 0), NewNumbers(measures, 0), new(Subtotal)
	for i, list := range lists {
		if _, _ = want.Add(list, 1); scaled[i] == Unscaled {
			_, _ = got.Add(list, 1)
		} else {
			subtotal.Add(scaled[i])
		}
	}
	if err := got.AddSubtotal(subtotal, scale); err != nil || subtotal.count != 5 {
		t.Fatalf("the subtotal has %d numbers: %v", subtotal.count, err)
	}
	for _, function := range []string{"sum", "avg", "min", "max"} {
		if got.Measured(function) != want.Measured(function) {
			t.Errorf("%s is %v, want %v", function, got.Measured(function), want.Measured(function))
		}
	}
}

func TestPercentilesAreExactInLittleMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() string{
		"floats":            func() string { return fmt.Sprint(r.NormFloat64()) },
		"within one float":  func() string { return fmt.Sprint("1", strings.Repeat("0", 30), 1000+r.IntN(900)) },
		"beyond all floats": func() string { return fmt.Sprintf("%de%d", r.IntN(200)-100, r.IntN(1000)-500) },
	} {
		values, numbers := make([]string, 3001), make([]*big.Rat, 3001)
		for i := range values {
			values[i] = draw()
			numbers[i], _ = new(big.Rat).SetString(values[i])
		}
		slices.SortFunc(numbers, (*big.Rat).Cmp)
		results, passes := measure(t, values, "p50", "p99")
		for i, rank := range []int{1500, 2970} {
			if got, _ := new(big.Rat).SetString(results[i]); got.Cmp(numbers[rank]) != 0 || passes < 2 {
				t.Errorf("%s: after %d passes it gives %s for the number of rank %d", name, passes, results[i], rank)
			}
		}
	}
}
