package main

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// auditapi is the real server, run from its binary and spoken to over HTTP with a key.
type auditapi struct {
	database
	binary  string
	peak    *peakMemory // shared by every server of the run
	serving *process    // nil until start
	key     string
	wire    *wire
	client  *client.Client
}

func (*auditapi) name() string      { return nameOurs }
func (*auditapi) batchSizes() []int { return []int{5000, 1000} }

// seal neither vacuums nor analyzes: fresh events have to be fast.
func (a *auditapi) seal(ctx context.Context, label string) error { return a.setLabel(ctx, label) }

func (a *auditapi) reset(ctx context.Context) error {
	if err := errors.Join(a.stop(), a.drop(ctx)); err != nil {
		return err
	}
	return a.start(ctx)
}

func (a *auditapi) empty(ctx context.Context) (contender, func(), error) {
	other := &auditapi{database: database{a.server, a.dbname + "_empty"}, binary: a.binary, peak: a.peak}
	return other, func() { warn(errors.Join(other.stop(), other.drop(ctx))) }, other.reset(ctx)
}

func (a *auditapi) header(contentType string) http.Header {
	header := http.Header{"Authorization": {"Bearer " + a.key}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	return header
}

// read never turns the total off: a later page has it from its cursor.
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
	case entities, flows, hours:
		return a.readInsight(q.Insight, params)
	case flowStats, flowTree, states, session:
		return a.readSubjects(q, params)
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
