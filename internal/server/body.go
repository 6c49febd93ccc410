package server

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/problem"
)

// readBody returns a body of one of the given media types, gunzipped, and of at most limit bytes.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, types ...string) ([]byte, error) {
	mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if charset := params["charset"]; !slices.Contains(types, mediaType) || charset != "" && !strings.EqualFold(charset, "utf-8") {
		return nil, problem.New(problem.UnsupportedMedia, "Content-Type must be %s, in UTF-8", strings.Join(types, " or "))
	}
	tooLarge := func() error {
		return problem.New(problem.TooLarge, "the body is larger than %d MiB; send less in each request", limit>>20)
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}

	var err error
	reader, advice := http.MaxBytesReader(w, r.Body, limit), "send it again"
	switch strings.ToLower(r.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		var unzipped io.ReadCloser
		unzipped, err = gzip.NewReader(reader)
		reader, advice = http.MaxBytesReader(w, unzipped, limit), "with Content-Encoding: gzip it must be whole, valid gzip"
	default:
		return nil, problem.New(problem.UnsupportedMedia, "Content-Encoding must be gzip, or absent")
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if err == nil {
		_, err = body.ReadFrom(reader)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge()
	} else if err != nil {
		return nil, problem.New(problem.InvalidBody, "the body could not be read to its end; %s", advice)
	}
	return body.Bytes(), nil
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
