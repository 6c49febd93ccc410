package scope

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
)

// maxSeq is the largest integer that every JSON reader keeps exact.
const maxSeq = 1<<53 - 1

// ParseList reads the query of a list. Relative times count back from now.
func ParseList(rawQuery string, now time.Time) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.list(now)
	r.Projection = q.projection()
	return r, q.finishWithFilters(r)
}

// ParseGet reads the query of a read of one event.
func ParseGet(rawQuery string) (log string, p event.Projection, err error) {
	q := newQuery(rawQuery)
	return q.log(), q.projection(), q.finish()
}

// ParseLog reads a query that may only name a log.
func ParseLog(rawQuery string) (string, error) {
	q := newQuery(rawQuery)
	return q.log(), q.finish()
}

// ParseNone refuses a query that has any parameter.
func ParseNone(rawQuery string) error { return newQuery(rawQuery).finish() }

// A query hands out each parameter once, and keeps the first error.
type query struct {
	params url.Values
	err    error
}

func newQuery(raw string) *query {
	params, err := url.ParseQuery(raw)
	q := &query{params: withDottedLabels(params)}
	if err != nil {
		q.fail(fmt.Errorf("the query is malformed (%w); percent-encode each name and value", err))
	}
	for name, values := range params {
		if !utf8.ValidString(name) || slices.ContainsFunc(values, func(v string) bool { return !utf8.ValidString(v) }) {
			q.fail(fmt.Errorf("%.80q is not valid UTF-8", name))
		}
	}
	return q
}

func (q *query) fail(err error) {
	if q.err == nil {
		q.err = err
	}
}

// finish refuses what nobody took, and returns the first error.
func (q *query) finish() error {
	for name := range q.params {
		q.fail(fmt.Errorf("%.80q is not a parameter of this call; leave it out", name))
	}
	if q.err != nil {
		return Problem(problem.InvalidParameter, q.err)
	}
	return nil
}

// Problem returns a problem with err's text, and with the position of any fault that it has found in a filter.
func Problem(code problem.Code, err error) error {
	p := &problem.Error{Code: code, Detail: err.Error()}
	if at, ok := errors.AsType[*filter.Error](err); ok {
		p.Position = at.Position
	} else if earlier, ok := errors.AsType[*problem.Error](err); ok {
		p.Position = earlier.Position
	}
	return p
}

// finishWithFilters takes all that is left for r's filters.
func (q *query) finishWithFilters(r *Request) error {
	var err error
	r.Filter, err = filter.Parse(q.params)
	q.fail(err)
	if _, from, _ := r.Filter.WithoutTimes(); from > event.MinTime {
		r.HasStart = true
	}
	q.params = nil
	return q.finish()
}

// withDottedLabels respells metadata[KEY], which is how OpenAPI puts a map into a query, as metadata.KEY.
func withDottedLabels(params url.Values) url.Values {
	dotted := make(url.Values, len(params))
	for name, values := range params {
		if key, ok := strings.CutPrefix(name, "metadata["); ok && strings.HasSuffix(key, "]") {
			name = filter.LabelPrefix + strings.TrimSuffix(key, "]")
		}
		dotted[name] = append(dotted[name], values...)
	}
	return dotted
}

// newRequest returns a request for all of the log that the query names.
func (q *query) newRequest() *Request {
	r := &Request{Scope: Scope{Log: q.log(), From: event.MinTime, To: event.MaxTime}, Zone: time.UTC}
	r.FlowFilter.IdleSince = event.MaxTime
	return r
}

// list takes what every list has, but for its filters.
func (q *query) list(now time.Time) *Request {
	r := q.newRequest()
	r.Sort = keyset.Sort(q.oneOf("sort", keyset.Sorts...))
	r.RetainedOnly = q.boolean("retained_only", false)
	q.paging(r)
	q.timeRange(r, now)
	q.snapshot(r)
	return r
}

func (q *query) paging(r *Request) {
	r.Cursor, r.Limit, r.IncludeTotal = q.take("cursor"), keyset.DefaultLimit, q.boolean("include_total", true)
	if limit, ok := q.integer("limit", keyset.MaxLimit); ok {
		r.Limit = int(limit)
	}
}

// take returns the only value of a parameter, or "" if it is absent.
func (q *query) take(name string) string {
	values, ok := q.params[name]
	if !ok {
		return ""
	}
	delete(q.params, name)
	if len(values) > 1 {
		q.fail(fmt.Errorf("%s is given %d times; give it once", name, len(values)))
	} else if values[0] == "" {
		q.fail(emptyError(name))
	}
	return values[0]
}

func emptyError(name string) error {
	return fmt.Errorf("%s is empty; give it a value or leave it out", name)
}

// oneOf returns a parameter that must be one of choices, the first by default.
func (q *query) oneOf(name string, choices ...string) string {
	text := q.take(name)
	if slices.Contains(choices, text) {
		return text
	}
	if text != "" {
		q.fail(fmt.Errorf("%s=%.80q must be one of %s", name, text, strings.Join(choices, ", ")))
	}
	return choices[0]
}

func (q *query) boolean(name string, byDefault bool) bool {
	return q.oneOf(name, strconv.FormatBool(byDefault), strconv.FormatBool(!byDefault)) == "true"
}

func (q *query) integer(name string, most int64) (n int64, given bool) {
	text := q.take(name)
	if text == "" {
		return 0, false
	}
	u, err := strconv.ParseUint(text, 10, 63)
	if err != nil || int64(u) > most {
		q.fail(fmt.Errorf("%s=%.80q must be a whole number from 0 to %d", name, text, most))
	}
	return int64(u), true
}

func (q *query) log() string { return q.oneOf("log", EventsLog, SystemLog) }

func (q *query) projection() event.Projection {
	var names []string
	if text := q.take("fields"); text != "" {
		names = strings.Split(text, ",")
	}
	p, err := event.ParseProjection(names)
	if err != nil {
		q.fail(fmt.Errorf("fields: %w", err))
	}
	return p
}

func (q *query) timeRange(r *Request, now time.Time) {
	if name := q.take("timezone"); name != "" {
		// A machine's own files, such as localtime and right/UTC, are in lower case.
		if zone, err := time.LoadLocation(name); err == nil && name != "Local" && name[0] <= 'Z' {
			r.Zone = zone
		} else {
			q.fail(fmt.Errorf("timezone=%.80q must be an IANA zone, such as Europe/Berlin", name))
		}
	}
	now = now.In(r.Zone)
	var err error
	if text := q.take("from"); text != "" {
		r.From, r.from, err = parseBound("from", text, now)
		r.HasStart = true
		q.fail(err)
	}
	if text := q.take("to"); text != "" {
		r.To, r.to, err = parseBound("to", text, now)
		q.fail(err)
	}
	// Later pages take their range from the cursor, so a relative from may have passed to by then.
	if r.From > r.To && r.Cursor == "" {
		q.fail(fmt.Errorf("from (%v) is after to (%v)", r.From, r.To))
	}
}

func (q *query) snapshot(r *Request) {
	if asOf, ok := q.integer("as_of", maxSeq); ok {
		r.AsOf = &asOf
	}
	var following bool
	if r.AfterSeq, following = q.integer("after_seq", maxSeq); following && r.Sort == "" {
		q.fail(errors.New("after_seq is only for lists; leave it out"))
	} else if following && r.Sort != keyset.BySeq {
		q.fail(errors.New("after_seq needs sort=seq"))
	}
	r.HasStart = r.HasStart || following
	if r.AsOf != nil && r.AfterSeq > *r.AsOf {
		q.fail(errors.New("after_seq is above as_of"))
	}
	if text := q.take("fingerprint"); text != "" {
		fingerprint, ok := keyset.ParseFingerprint(text)
		if r.Fingerprint = &fingerprint; !ok {
			q.fail(errors.New("fingerprint is malformed; send it exactly as it came"))
		} else if r.AsOf == nil && !following {
			q.fail(errors.New("fingerprint needs the as_of or after_seq that it came with"))
		}
	}
}
