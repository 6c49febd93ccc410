package insight

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/jsonval"
	"github.com/auditapi/auditapi/internal/problem"
)

// MaxMeasures bounds those of one answer.
const MaxMeasures = 20

// Distinct is the one function that takes any value. The others take numbers, and strings that spell one.
const Distinct = "distinct"

var functions = []string{Distinct, "sum", "avg", "min", "max", "p50", "p90", "p99"}

// A Measure is a function of the values that a bucket's events have at a path.
type Measure struct {
	Text, Function string
	Path           filter.Path
}

// ParseMeasure parses a measure such as sum(context.bytes).
func ParseMeasure(text string) (m Measure, err error) {
	function, rest, _ := strings.Cut(text, "(")
	path, closed := strings.CutSuffix(rest, ")")
	if m.Text, m.Function = text, function; !closed || !slices.Contains(functions, function) {
		return m, fmt.Errorf("write FUNCTION(PATH), such as distinct(entity.id), with one of %s", strings.Join(functions, ", "))
	}
	if m.Path, err = filter.ParsePath(path); err == nil && function != Distinct && (m.Path.Places[0].Type == event.Time || m.Path.Places[0].Type == event.UUID) {
		err = errors.New("only distinct takes what is not a number")
	}
	return m, err
}

// SharesNumbers reports whether two measures are of the same numbers.
func (m Measure) SharesNumbers(other Measure) bool {
	return m.Function != Distinct && other.Function != Distinct && m.Path.Text == other.Path.Text
}

// Measured is a measure of one bucket.
type Measured struct {
	Distinct   int64
	Number     string // as JSON, for any other function
	Unmeasured int64  // events that had no value
}

// Numbers sums up the numbers of a bucket, exactly. Percentiles may need to be shown them several times.
type Numbers struct {
	count, unmeasured int64
	least, most       jsonval.Number
	sums              bool
	small             int64 // of the sum, which is this plus large
	large             apd.Decimal
	percentiles       map[string]*percentile
	seen              bool // a pass has ended
}

// NumbersBytes is about what one takes before it is given any.
const NumbersBytes = 1024

// NewNumbers returns the sums for measures. bins is about the most that their percentiles may use together.
func NewNumbers(measures []Measure, bins int) *Numbers {
	s := &Numbers{percentiles: map[string]*percentile{}}
	for _, m := range measures {
		if percent, err := strconv.Atoi(m.Function[1:]); err == nil {
			s.percentiles[m.Function] = newPercentile(percent, bins/len(measures))
		}
		s.sums = s.sums || m.Function == "sum" || m.Function == "avg"
	}
	return s
}

// Add takes the list of values that each of some events has, and returns by how many bytes s has grown.
func (s *Numbers) Add(values []byte, events int64) (growth int, err error) {
	measured := false
	for text := range strings.SplitSeq(string(values), filter.Separator) {
		n, ok := jsonval.ParseNumber(text)
		if !ok {
			continue
		}
		measured = true
		for _, p := range s.percentiles {
			growth += p.add(n, text, events)
		}
		if s.seen {
			continue
		}
		if s.widen(n, n, events); s.sums && err == nil {
			err = s.addToSum(n, text, events)
		}
	}
	if !measured && !s.seen {
		s.unmeasured += events
	}
	return growth, err
}

// widen counts some numbers, given the least and the most of them.
func (s *Numbers) widen(least, most jsonval.Number, count int64) {
	if s.count == 0 || least.Compare(s.least) < 0 {
		s.least = least
	}
	if s.count == 0 || most.Compare(s.most) > 0 {
		s.most = most
	}
	s.count += count
}

// HasPercentiles reports whether s must be given each number by itself.
func (s *Numbers) HasPercentiles() bool { return len(s.percentiles) > 0 }

// maxPlaces bounds the digits of a summand on either side of its point. Any float has fewer.
const maxPlaces = 400

var errTooManyPlaces = problem.New(problem.TooLarge,
	"a number in scope has more than %d digits before or after its point, too many to sum exactly; leave its event out with a filter", maxPlaces)

func (s *Numbers) addToSum(n jsonval.Number, text string, events int64) error {
	if whole, err := strconv.ParseInt(text, 10, 40); err == nil && events < 1<<16 && -1<<62 < s.small && s.small < 1<<62 {
		s.small += whole * events
		return nil
	}
	if n.Point > maxPlaces || int64(len(n.Digits))-n.Point > maxPlaces {
		return errTooManyPlaces
	}
	var d apd.Decimal
	exact := apd.MakeErrDecimal(&apd.BaseContext)
	if _, _, err := d.SetString(n.String()); err != nil {
		return err
	}
	exact.Add(&s.large, &s.large, exact.Mul(&d, &d, apd.New(events, 0)))
	return exact.Err()
}

// EndPass reports whether s needs all its numbers again.
func (s *Numbers) EndPass() (again bool) {
	s.seen = true
	for _, p := range s.percentiles {
		again = p.endPass(s.count) || again
	}
	return again
}

// averageDigits are as many as any reader of JSON and any spreadsheet keeps. A mean has more only if its numbers have
// more before their point.
const averageDigits = 15

// Measured returns the result of a function, once no more passes are needed.
func (s *Numbers) Measured(function string) Measured {
	var sum apd.Decimal
	_, _ = apd.BaseContext.Add(&sum, &s.large, apd.New(s.small, 0)) // maxPlaces keeps this, and the mean, in range
	m := Measured{Unmeasured: s.unmeasured, Number: "null"}
	switch {
	case function == "sum":
		m.Number = canonical(&sum)
	case s.count == 0:
	case function == "avg":
		_, _ = apd.BaseContext.WithPrecision(uint32(max(averageDigits, s.least.Point, s.most.Point))).Quo(&sum, &sum, apd.New(s.count, 0))
		m.Number = canonical(&sum)
	case function == "min":
		m.Number = s.least.String()
	case function == "max":
		m.Number = s.most.String()
	default:
		m.Number = s.percentiles[function].result.String()
	}
	return m
}

func canonical(d *apd.Decimal) string {
	n, _ := jsonval.ParseNumber(d.Text('f'))
	return n.String()
}
