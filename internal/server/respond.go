package server

import (
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
)

const jsonType = "application/json"

// respond sends a whole answer. With its length stated, a client can tell when it has been cut.
func respond(w http.ResponseWriter, status int, contentType string, parts ...[]byte) {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	exchangeOf(w).length = length
	header := w.Header()
	header["Content-Type"], header["Content-Length"] = []string{contentType}, []string{strconv.Itoa(length)}
	header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part) // if it fails, nobody is left to tell
	}
}

// respondJSON sends a value as the whole answer.
func respondJSON(w http.ResponseWriter, status int, value any) error {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err == nil {
		respond(w, status, jsonType, append(text, '\n'))
	}
	return err
}

var noStore, noSniff = []string{"no-store"}, []string{"nosniff"}

// answers holds memory in which to write items.
var answers = sync.Pool{New: func() any { return new([]byte) }}

// withBuffer lends use a buffer, and keeps the one that it returns unless that has grown large.
func withBuffer(use func([]byte) ([]byte, error)) error {
	kept, _ := answers.Get().(*[]byte)
	defer answers.Put(kept)
	buf, err := use(*kept)
	if err == nil && cap(buf) <= 1<<20 {
		*kept = buf[:0]
	}
	return err
}
