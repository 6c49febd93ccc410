package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	unitMillis   = "ms, median"
	unitRequests = "requests/s, 8 clients"
	unitEvents   = "events/s"
	unitBytes    = "bytes an event"
	unitMiB      = "MiB"
)

// A figure is one row of the report. Its maps are by contender.
type figure struct {
	Operation, Unit string
	Values          map[string]float64
	Notes           map[string]string
	Absent          bool // the events have no values for the operation
}

// A failure is an error or a wrong answer.
type failure struct{ Operation, Contender, Error string }

type report struct {
	Setting    string
	Contenders []string
	Figures    []*figure
	Failures   []failure
	smaller    *report // of a run on fewer events, or nil
}

func (r *report) find(operation, unit string) *figure {
	if i := slices.IndexFunc(r.Figures, func(f *figure) bool { return f.Operation == operation && f.Unit == unit }); i >= 0 {
		return r.Figures[i]
	}
	return nil
}

// figure returns the row for an operation and unit, adding it if it is new.
func (r *report) figure(operation, unit string) *figure {
	f := r.find(operation, unit)
	if f == nil {
		f = &figure{Operation: operation, Unit: unit, Values: map[string]float64{}, Notes: map[string]string{}}
		r.Figures = append(r.Figures, f)
	}
	return f
}

func (r *report) fail(operation, contender string, err error) {
	log.Printf("FAILED %s, %s: %v", operation, contender, err)
	text := strings.Join(strings.Fields(strings.ToValidUTF8(err.Error(), "")), " ")
	r.Failures = append(r.Failures, failure{operation, contender, text})
}

func (r *report) failed(operation string) bool {
	return slices.ContainsFunc(r.Failures, func(f failure) bool { return f.Operation == operation })
}

// of returns a contender's value, or 0 if there is none or f is nil.
func (f *figure) of(contender string) float64 {
	if f == nil {
		return 0
	}
	return f.Values[contender]
}

func ours(f *figure) float64 { return f.of(nameOurs) }

// borrow gives a contender the value that it has in another figure, which may be nil.
func (f *figure) borrow(other *figure, contender string) error {
	if other.of(contender) == 0 {
		return errNotOffered
	}
	f.Values[contender], f.Notes[contender] = other.Values[contender], other.Notes[contender]
	return nil
}

func (f *figure) setMedian(contender string, latencies []time.Duration) {
	f.Values[contender] = medianMillis(latencies)
	if len(latencies) < 10 {
		f.Notes[contender] = fmt.Sprintf("n=%d", len(latencies))
	}
}

// lead returns how many times better auditapi is than the best of the peers, or NaN if a side has no value.
func (f *figure) lead(peers ...string) float64 {
	least := math.NaN()
	for _, peer := range peers {
		ratio := quotient(f.Values[peer], f.Values[nameOurs])
		if strings.Contains(f.Unit, "/s") {
			ratio = 1 / ratio
		}
		if math.IsNaN(least) || ratio < least {
			least = ratio
		}
	}
	return least
}

// quotient treats zero as a value that was not measured.
func quotient(a, b float64) float64 {
	if a == 0 || b == 0 {
		return math.NaN()
	}
	return a / b
}

func (r *report) markdown() string {
	lines := []string{
		r.Setting, "",
		"| Operation | Unit | " + strings.Join(r.Contenders, " | ") + " | Lead on the best peer | Targets |",
		"| --- | --- |" + strings.Repeat(" ---: |", len(r.Contenders)+1) + " --- |",
	}
	for _, f := range r.Figures {
		var verdicts []string
		for _, v := range r.verdicts(f) {
			verdicts = append(verdicts, v.String())
		}
		if f.Absent {
			verdicts = append(verdicts, "the events have no such values")
		}
		lines = append(lines, r.row(f)+" "+strings.Join(verdicts, "; ")+" |")
	}
	lines = append(lines, "", "| Target | Goal | Verdict | Figures that meet it | The worst |", "| --- | --- | --- | ---: | --- |")
	for _, t := range targets {
		lines = append(lines, r.verdictRow(t))
	}
	if r.Failures != nil {
		lines = append(lines, "", "Failures:", "")
	}
	for _, f := range r.Failures {
		lines = append(lines, fmt.Sprintf("- %s, %s: `%s`", f.Operation, f.Contender, strings.ReplaceAll(f.Error, "`", "'")))
	}
	return strings.Join(lines, "\n") + "\n"
}

// row returns all of a figure's cells but for its targets.
func (r *report) row(f *figure) string {
	cells := []string{f.Operation, f.Unit}
	for _, name := range r.Contenders {
		var cell string
		if value, ok := f.Values[name]; ok {
			cell = number(value)
		}
		if note := f.Notes[name]; note != "" {
			cell = strings.TrimSpace(cell + " (" + note + ")")
		}
		cells = append(cells, cell)
	}
	return "| " + strings.Join(append(cells, times(f.lead(namePostgREST, nameClickHouse, nameVictoriaLogs, nameSQL))), " | ") + " |"
}

// number prints at least three significant digits.
func number(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(v)))), 64)
}

func times(ratio float64) string {
	if math.IsNaN(ratio) {
		return ""
	}
	return number(ratio) + "x"
}

func (r *report) save(path string) error {
	text, err := json.Marshal(r, json.Deterministic(true), jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func readReport(path string) (*report, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := new(report)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s is not a file that -save wrote: %w", path, err)
	}
	return r, nil
}
