package server

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/problem"
)

// readBody returns a body of one of the given media types, gunzipped, and of at most limit bytes. The request
// then holds the memory in which to parse it.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, types ...string) ([]byte, error) {
	mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if charset := params["charset"]; !slices.Contains(types, mediaType) || charset != "" && !strings.EqualFold(charset, "utf-8") {
		return nil, problem.New(problem.UnsupportedMedia, "Content-Type must be %s, in UTF-8", strings.Join(types, " or "))
	}
	return readAnyBody(w, r, limit)
}

// readAnyBody is readBody for any media type.
func readAnyBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(int(limit))
	}
	encoding := strings.ToLower(r.Header.Get("Content-Encoding"))
	if encoding != "" && encoding != "identity" && encoding != "gzip" {
		return nil, problem.New(problem.UnsupportedMedia, "Content-Encoding must be gzip, or absent")
	}

	x := exchangeOf(w)
	err := x.receive(r, int(limit))
	body, unzipped := x.body, 0
	if err == nil && encoding == "gzip" {
		body, err = gunzip(body, int(limit), &x.ticket)
		unzipped = cap(body)
	}
	if err != nil {
		return nil, err
	}
	x.unzipped = unzipped
	return body, x.ticket.Need(admit.Input, unzipped+parsingCost(body))
}

func tooLarge(limit int) error {
	return problem.New(problem.TooLarge, "the body is larger than %d MiB; send less in each request", limit>>20)
}

// parsingCost estimates, from above, the memory for what is made of some JSON: a copy of its values, a place
// for each element or member, and its events.
func parsingCost(text []byte) int {
	return len(text) + 64*bytes.Count(text, []byte{','}) + eventsCost(len(text))
}

// eventsCost is for as many events or faults as so many bytes may hold. Each costs the same however short it is.
func eventsCost(size int) int { return min(512*size, 10<<20) }

// gunzip asks for memory as it goes, since a few kilobytes can hold many megabytes.
func gunzip(zipped []byte, limit int, ticket *admit.Ticket) (text []byte, err error) {
	const unzipperBytes = 128 << 10
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	for size := 4*len(zipped) + 4<<10; err == nil && len(text) <= limit; size *= 4 {
		size = min(size, limit+1)
		if err := ticket.Need(admit.Input, unzipperBytes+2*size+eventsCost(size)); err != nil {
			return nil, err
		}
		text, err = fill(append(make([]byte, 0, size), text...), reader)
	}
	if len(text) > limit {
		return nil, tooLarge(limit)
	} else if !errors.Is(err, io.EOF) || len(zipped) == 0 {
		return nil, problem.New(problem.InvalidBody, "the body could not be read to its end; with Content-Encoding: gzip it must be whole, valid gzip")
	}
	return text, nil
}

// fill reads into the spare capacity of buf until that is used up, or there is an error or io.EOF.
func fill(buf []byte, r io.Reader) (_ []byte, err error) {
	for len(buf) < cap(buf) && err == nil {
		var n int
		n, err = r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
	}
	return buf, err
}

// parseBody reads strict JSON. shape tells a caller what to send instead.
func parseBody(body []byte, into any, shape string) error {
	err := json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return problem.New(problem.InvalidBody, "the body is wrong at %.80q; %s", semantic.JSONPointer, shape)
	} else if err != nil {
		return problem.New(problem.InvalidBody, "the body is not valid JSON; %s", shape)
	}
	return nil
}
