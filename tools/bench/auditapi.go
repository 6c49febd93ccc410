package main

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// auditapi is the real server, run from its binary and spoken to over HTTP with a key.
type auditapi struct {
	database
	contender string // nameOurs or nameBaseline
	binary    string
	steady    time.Duration   // for which its size must stay the same
	memory    int             // its --memory
	peaks     map[int]float64 // the most MiB that it or a scratch server has used, by --memory
	serving   *process        // nil until start
	key       string
	wire      *wire
	client    *client.Client
}

func (a *auditapi) name() string { return a.contender }
func (*auditapi) batchSize() int { return 5000 }

// seal neither vacuums nor analyzes: fresh events have to be fast.
func (a *auditapi) seal(ctx context.Context, label string) error { return a.setLabel(ctx, label) }

func (a *auditapi) remove(ctx context.Context) error {
	a.key = ""
	return errors.Join(a.stop(), a.drop(ctx))
}

func (a *auditapi) reset(ctx context.Context) error {
	if err := a.remove(ctx); err != nil {
		return err
	}
	return a.start(ctx)
}

// scratch returns a server of the same kind on another database, not yet started, and a function to dispose of both.
func (a *auditapi) scratch(ctx context.Context) (*auditapi, func()) {
	other := &auditapi{
		database:  database{a.server, a.dbname + scratchSuffix},
		contender: a.contender, binary: a.binary, steady: a.steady, memory: defaultMemory, peaks: a.peaks,
	}
	return other, func() { warn(other.remove(context.WithoutCancel(ctx))) }
}

func (a *auditapi) empty(ctx context.Context) (contender, func(), error) {
	other, dispose := a.scratch(ctx)
	return other, dispose, other.reset(ctx)
}

// clone returns a server on a copy of the database, so that the events that are kept stay as they were loaded.
func (a *auditapi) clone(ctx context.Context) (contender, func(), error) {
	other, dispose := a.scratch(ctx)
	other.key = a.key
	if err := a.stop(); err != nil { // PostgreSQL copies no database that is in use.
		return nil, dispose, err
	}
	if err := errors.Join(other.copyFrom(ctx, a.database), a.start(ctx)); err != nil {
		return nil, dispose, err
	}
	return other, dispose, other.start(ctx)
}

func (a *auditapi) header(contentType string) http.Header {
	header := http.Header{"Authorization": {"Bearer " + a.key}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	return header
}

// read leaves the total on for a later page, which has it from its cursor.
func (a *auditapi) read(q query) (call, error) {
	if q.IDs != nil && q.Insight == "" {
		body, err := json.Marshal(map[string]any{"ids": q.IDs})
		if err != nil {
			return nil, err
		}
		return a.wire.prepare("/v1/events:batchGet", a.header("application/json"), body, decodeEnvelope)
	}
	params := url.Values{"limit": {strconv.Itoa(q.Limit)}}
	for _, f := range q.Filters {
		params[f.Field] = f.Values
	}
	if q.Conditions != nil {
		params.Set("filter", filterText(q.Conditions))
	}
	if q.isBarePage() {
		params.Set("include_total", "false")
	}
	if !q.From.IsZero() {
		params.Set("from", stamp(q.From))
	}
	if !q.To.IsZero() {
		params.Set("to", stamp(q.To))
	}
	if q.Restricted {
		params.Set("fields", "standard,restricted")
	}
	if q.After != nil {
		if q.After.Cursor == "" {
			return nil, errors.New("the first page had no cursor")
		}
		params.Set("cursor", q.After.Cursor)
	}
	if q.AsOf != 0 {
		params.Set("as_of", strconv.FormatInt(q.AsOf, 10))
	}
	if q.AfterSeq != 0 {
		params.Set("sort", "seq")
		params.Set("after_seq", strconv.FormatInt(q.AfterSeq, 10))
	}
	switch q.Insight {
	case entities, flows, unrecovered, failedFlows, hours, groups, flowStats:
		return a.readInsight(q, params)
	case flowTree, states, session:
		return a.readSubjects(q, params)
	case busiest, drifted:
		return a.readRanked(q, params)
	case pairSums, dailyDistinct:
		return a.readMeasure(q, params)
	case checkpoint, inclusion, consistency:
		return a.readEvidence(q)
	}
	return a.wire.prepare("/v1/events?"+params.Encode(), a.header(""), nil, decodeEnvelope)
}

func decodeEnvelope(_ http.Header, body []byte) (got answer, err error) {
	err = json.Unmarshal(body, &got, lenient)
	got.Heavy = got.Cursor != "" && len(body) > keyset.MaxPageBytes-event.MaxBytes
	return got, err
}

func (a *auditapi) write(events [][]byte) (call, error) {
	contentType := "application/x-ndjson"
	if len(events) == 1 {
		contentType = "application/json"
	}
	return a.wire.prepare("/v1/events", a.header(contentType), bytes.Join(events, []byte("\n")), nil)
}
