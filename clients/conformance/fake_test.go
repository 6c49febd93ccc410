package conformance

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const fakeKey = "key-0123456789abcdef"

type object = map[string]any

// An answer replaces or spoils the true one. A request gets the first that matches it and is not used up.
type answer struct {
	// When has query parameters, "path" for the end of the path, and "body.PATH" for a part of the request's JSON.
	// An empty value is an absent one.
	When map[string]string `json:"when"`
	// Times, unless it is 0, is how often the answer is given. A case fails if the client does not get that far.
	Times int `json:"times"`

	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Set     object            `json:"set"`  // In items and missing, the number n stands for event n.
	Drop    []string          `json:"drop"` // members
	Text    *string           `json:"text"` // the whole body

	// Cut sends only so many bytes or, if it is negative, so many fewer.
	Cut *int `json:"cut"`
	// Then is how the answer ends, if not as HTTP has it: "hang up", "stall", "drip" or "flood". Without Cut, not
	// even the headers are sent.
	Then string `json:"then"`
}

func againstFakes(t *testing.T, drive driver, cases []testCase) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			c.check(t, drive, func(t *testing.T) (string, string) {
				f := &fake{answers: c.Answers, given: make([]int, len(c.Answers)), stored: map[string]bool{}}
				server, url := serve(f, c.TLS)
				t.Cleanup(func() {
					server.CloseClientConnections()
					server.Close()
					for i, a := range f.answers {
						if f.given[i] < a.Times {
							t.Errorf("answer %d was given %d times of %d", i, f.given[i], a.Times)
						}
					}
				})
				return url, fakeKey
			})
		})
	}
}

// serve starts a server with the TLS that a case names, and returns the URL that its client gets.
func serve(handler http.Handler, tls string) (*httptest.Server, string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // Handshakes fail on purpose.
	if tls == "untrusted" {
		server.StartTLS()
	} else {
		server.Start()
	}
	if tls == "absent" {
		return server, "https://" + server.Listener.Addr().String()
	}
	return server, server.URL
}

// A fake has the events 1 to 10, two to each second, and lists them in pages of four. A cursor is an offset.
type fake struct {
	mu      sync.Mutex
	answers []answer
	given   []int
	stored  map[string]bool // the ids that were appended
	runKey  string          // the Idempotency-Key of its one report run
}

func eventID(n int) string { return fmt.Sprintf("00000000-0000-7000-8000-%012d", n) }

func event(n int) object {
	return object{"id": eventID(n), "seq": n, "timestamp": fmt.Sprintf("2026-03-04T00:00:%02d.000000Z", n/2)}
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	a, body := f.choose(r, request), f.truth(r, request)
	f.mu.Unlock()

	maps.Copy(body, a.Set)
	for _, name := range a.Drop {
		delete(body, name)
	}
	expand(body, "items", func(n int) any { return event(n) })
	expand(body, "missing", func(n int) any { return eventID(n) })
	text := string(encode(body))
	if a.Text != nil {
		text = *a.Text
	}
	a.send(w, r, text)
}

func (f *fake) choose(r *http.Request, request []byte) answer {
	for i, a := range f.answers {
		matches := a.Times == 0 || f.given[i] < a.Times
		for name, want := range a.When {
			if path, inBody := strings.CutPrefix(name, "body."); inBody {
				matches = matches && gjson.GetBytes(request, path).String() == want
			} else if name == "path" {
				matches = matches && strings.HasSuffix(r.URL.Path, want)
			} else {
				matches = matches && r.URL.Query().Get(name) == want
			}
		}
		if matches {
			f.given[i]++
			return a
		}
	}
	return answer{}
}

// truth returns the answer of an honest server that knows no filter.
func (f *fake) truth(r *http.Request, request []byte) object {
	body := object{"as_of": 10, "fingerprint": "f10"}
	switch r.Method + " " + r.URL.Path {
	case "GET /v1/events":
		after, _ := strconv.Atoi(r.FormValue("after_seq"))
		offset, _ := strconv.Atoi(r.FormValue("cursor"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		all := []any{}
		for n := after + 1; n <= 10; n++ {
			all = append(all, event(n))
		}
		if strings.HasPrefix(r.FormValue("sort"), "-") {
			slices.Reverse(all)
		}
		end := min(offset+min(limit, 4), len(all))
		body["items"], body["total_in_scope"], body["next_cursor"] = all[min(offset, end):end], len(all), nil
		if end < len(all) {
			body["next_cursor"] = strconv.Itoa(end)
		}
	case "POST /v1/events":
		ids, known := []string{}, len(f.stored)
		for _, id := range gjson.GetBytes(request, "#.id").Array() {
			ids, f.stored[id.Str] = append(ids, strings.ToLower(id.Str)), true
		}
		body["ids"], body["accepted"], body["duplicates"] = ids, len(f.stored)-known, len(ids)-len(f.stored)+known
	case "POST /v1/report-runs":
		key := r.Header.Get("Idempotency-Key")
		if f.runKey = cmp.Or(f.runKey, key); key == "" || key != f.runKey {
			return object{"id": eventID(2), "status": "queued"}
		}
		return object{"id": eventID(1), "status": "queued"}
	case "GET /v1/report-runs/" + eventID(1):
		return object{"id": eventID(1), "status": "succeeded", "bytes": len("hello")}
	case "GET /v1/report-runs/" + eventID(1) + "/manifest":
		return object{"bytes": len("hello"), "sha256": "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"}
	}
	return body
}

// expand replaces the numbers in an array.
func expand(body object, name string, with func(int) any) {
	if array, ok := body[name].([]any); ok {
		array = slices.Clone(array)
		for i, item := range array {
			if n, ok := item.(float64); ok {
				array[i] = with(int(n))
			}
		}
		body[name] = array
	}
}

func (a answer) send(w http.ResponseWriter, r *http.Request, text string) {
	for name, value := range a.Headers {
		w.Header().Set(name, value)
	}
	if a.Then == "hang up" {
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	}
	if a.Cut != nil {
		text = text[:(len(text)+*a.Cut)%len(text)]
	}
	flush := http.NewResponseController(w).Flush
	if a.Then == "" || a.Cut != nil {
		w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
		_, _ = io.WriteString(w, text) // The client may have gone.
		_ = flush()
	}
	switch a.Then {
	case "hang up":
		panic(http.ErrAbortHandler)
	case "stall":
		<-r.Context().Done()
	case "drip":
		for ; r.Context().Err() == nil && flush() == nil; time.Sleep(5 * time.Millisecond) {
			_, _ = io.WriteString(w, " ")
		}
	case "flood":
		for spaces := strings.Repeat(" ", 1<<16); flush() == nil; {
			_, _ = io.WriteString(w, spaces)
		}
	}
}
