package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/metric"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/source"
	"github.com/auditapi/auditapi/internal/source/files"
)

func (s *server) ImportEvents(w http.ResponseWriter, r *http.Request) {
	s.inLane(admit.Ingest, w, r, func(p *auth.Principal) error {
		grant, err := p.Gate(auth.Access{Write: true, Log: scope.EventsLog})
		if err != nil {
			return err
		}
		params, err := scope.ParseImport(r.URL.RawQuery)
		if err != nil {
			return err
		}
		batch, err := readRecords(w, r, params)
		if err != nil {
			return inTermsOfParameters(err)
		}
		var ids []uuid.UUID
		// An event whose id is a hash of its record conflicts only with that record in another spelling or
		// mapping. It is a duplicate, so the request is tried again without it.
		for sending := indexes(len(batch.Events)); ; {
			text := jsonArray(batch.Events, sending)
			events, err := event.ParseBatch(text)
			if err != nil {
				return err
			}
			if ids == nil {
				exchangeOf(w).parsed(2*len(text), events)
				for i := range events {
					ids = append(ids, events[i].ID)
				}
			}
			receipt, notCompared, err := s.append(r.Context(), p, grant, "", events)
			if err == nil {
				respelled := len(ids) - len(sending)
				metric.EventsDuplicated.Add(float64(respelled))
				answer := fmt.Appendf(nil, `{"accepted":%d,"duplicates":%d,"skipped":%d,"as_of":%d,"fingerprint":"%v"`,
					receipt.Accepted, receipt.Duplicates+respelled, batch.Skipped, receipt.AsOf, receipt.Fingerprint)
				if params.IDs {
					answer = appendIDs(append(answer, `,"ids":`...), len(ids), func(i int) [16]byte { return ids[i] })
				}
				respond(w, http.StatusOK, jsonType, endReceipt(answer, notCompared))
				return nil
			}
			if sending, err = withoutRespelled(sending, batch.Derived, err); err != nil {
				return err
			}
		}
	})
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// jsonArray returns the array of some of the values.
func jsonArray(values [][]byte, which []int) []byte {
	chosen := make([][]byte, len(which))
	for i, index := range which {
		chosen[i] = values[index]
	}
	return slices.Concat([]byte("["), bytes.Join(chosen, []byte(",")), []byte("]"))
}

// withoutRespelled returns the events that are left to send after a refusal, or else the refusal, in which it
// gives each event the index that it has among all of the request's.
func withoutRespelled(sending []int, derived []bool, cause error) ([]int, error) {
	refusal, ok := errors.AsType[*problem.Error](cause)
	if !ok || len(refusal.Items) == 0 {
		return nil, cause
	}
	var faults []problem.Item
	respelled := map[int]bool{}
	for _, item := range refusal.Items {
		if item.Index = sending[item.Index]; refusal.Code == problem.IDConflict && derived[item.Index] {
			respelled[item.Index] = true
		} else {
			faults = append(faults, item)
		}
	}
	return slices.DeleteFunc(sending, func(i int) bool { return respelled[i] }), problem.OfItems(refusal.Code, faults)
}

var recordTypes = slices.Concat(eventTypes, []string{
	"application/cloudevents+json", "application/cloudevents-batch+json", "text/csv", "text/tab-separated-values", "text/plain",
})

// readRecords returns the events that the records of a POST /v1/events:import become.
func readRecords(w http.ResponseWriter, r *http.Request, params scope.Import) (files.Batch, error) {
	options, err := importOptions(params)
	if err != nil {
		return files.Batch{}, err
	}
	var body []byte
	if r.Header.Get("Ce-Specversion") == "" {
		body, err = readBody(w, r, event.MaxBatchBytes, recordTypes...)
	} else if body, err = readAnyBody(w, r, event.MaxBytes); err == nil {
		body = cloudEvent(r.Header, body)
	}
	if err != nil {
		return files.Batch{}, err
	}
	// Beside the body there are the reader's buffers and its index of a record, and then four copies of the events.
	x := exchangeOf(w)
	reading := x.unzipped + parsingCost(body) + 4*min(3*len(body), event.MaxBytes*4)
	if err := x.ticket.Need(admit.Input, reading); err != nil {
		return files.Batch{}, err
	}
	return files.Convert(r.Context(), body, options, func(size int) error {
		const step = 64 << 10
		return x.ticket.Need(admit.Input, reading+4*(size-size%step+step))
	})
}

func importOptions(p scope.Import) (o files.Options, err error) {
	o.Format, o.Map, o.DateOrder = p.Format, p.Map, source.DateOrder(p.DateOrder)
	o.Quotes, o.Encoding = files.Quotes(p.Quotes), p.Encoding
	if p.Mapping != "" {
		o.Mapping = []byte(p.Mapping)
	}
	if p.Columns != "" {
		o.Columns = strings.Split(p.Columns, ",")
	}
	if o.DefaultTime, err = source.ParseDefaultTime(cmp.Or(p.DefaultTime, "now")); err != nil {
		return o, problem.New(problem.InvalidParameter, "default_time %v", err)
	}
	if p.Timezone != "" {
		if o.Zone, err = source.ParseZone(p.Timezone); err != nil {
			return o, problem.New(problem.InvalidParameter, "timezone %v", err)
		}
	}
	return o, nil
}

// cloudEvent returns the JSON of a CloudEvent in binary mode, whose attributes are percent-encoded headers.
func cloudEvent(header http.Header, data []byte) []byte {
	var attributes []source.Attribute
	for _, key := range slices.Sorted(maps.Keys(header)) {
		value := header.Get(key)
		if name, ok := strings.CutPrefix(strings.ToLower(key), "ce-"); ok {
			if decoded, err := url.PathUnescape(value); err == nil { // Not every sender encodes.
				value = decoded
			}
			attributes = append(attributes, source.Attribute{Name: name, Value: []byte(value)})
		} else if key == "Content-Type" {
			attributes = append(attributes, source.Attribute{Name: "datacontenttype", Value: []byte(value)})
		}
	}
	if len(data) == 0 {
		data = nil
	}
	return source.CloudEvent(attributes, data)
}

var flagPattern = regexp.MustCompile(`--([a-z]+(?:-[a-z]+)?)( must| )?`)

// inTermsOfParameters respells the advice in a refusal, which names the command's flags.
func inTermsOfParameters(err error) error {
	respell := func(text string) string {
		return flagPattern.ReplaceAllStringFunc(text, func(flag string) string {
			name, spaced := strings.CutSuffix(strings.ReplaceAll(flag[2:], "-", "_"), " ")
			if spaced {
				return name + "="
			}
			return name
		})
	}
	refusal, ok := errors.AsType[*problem.Error](err)
	if ok && flagPattern.MatchString(refusal.Detail) {
		refusal.Detail = respell(refusal.Detail)
		for i := range refusal.Items {
			refusal.Items[i].Detail = respell(refusal.Items[i].Detail)
		}
	}
	return err
}
