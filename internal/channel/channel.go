// Package channel makes one attempt to send something, and says how it went: events to a webhook in one of the
// [Format]s, or a [Notice] to a webhook, a mailbox or a phone. It stores nothing, and tries nothing again.
//
// No [Result] holds a secret, a part of a URL or any text of a receiver's, so a tenant may be shown it.
package channel

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

const (
	attemptTime   = 15 * time.Second
	maxRetryAfter = time.Hour
	maxAnswer     = 64 << 10 // of the headers, and of the body
)

// A Result is how an attempt went. The zero value is success.
type Result struct {
	Failure    string
	Down       bool // the failure is the receiver's, and not about what was sent
	Final      bool // the same must not be tried again, unless a person asks
	Unwanted   bool // the receiver wants no more of anything
	RetryAfter time.Duration

	// Parts, if set, says that the events of a batch fared differently, or should be tried in smaller batches.
	Parts []Part
}

// A Part is the next so many events of a batch. Without a Result, they count as not yet tried.
type Part struct {
	Events int
	Result *Result
}

// An answer is what came of an HTTP request. Its Result goes by the status alone.
type answer struct {
	Result
	status int // 0 if none came
	body   []byte
}

// ask makes a request of someone, such as "the receiver".
func ask(client *http.Client, req *http.Request, whom string) answer {
	res, err := client.Do(req)
	if err != nil {
		return answer{Result: Result{Failure: explain(err, whom), Down: true}}
	}
	defer res.Body.Close()
	a := answer{status: res.StatusCode}
	a.body, _ = io.ReadAll(io.LimitReader(res.Body, maxAnswer)) // the status stands without it
	if a.status/100 == 2 {
		return a
	}
	a.Failure, a.Down, a.Unwanted = fmt.Sprint(whom, " answered ", a.status), !a.refused(), a.status == http.StatusGone
	if a.status/100 == 3 {
		a.Failure += ", and redirects are not followed"
	}
	if seconds, err := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 32); err == nil {
		a.RetryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	} else if at, err := http.ParseTime(res.Header.Get("Retry-After")); err == nil {
		a.RetryAfter = min(time.Until(at), maxRetryAfter)
	}
	return a
}

// refused reports whether the status blames the request's body.
func (a answer) refused() bool {
	return a.status == http.StatusBadRequest || a.status == http.StatusRequestEntityTooLarge || a.status == http.StatusUnprocessableEntity
}

func noRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// explain says what kind of failure err is, whose own text has the address in it.
func explain(err error, whom string) string {
	for _, known := range [...]error{errNotPublic, errPlainText, syscall.ECONNREFUSED, http.ErrSchemeMismatch} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host's name could not be resolved"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return whom + "'s TLS certificate is not trusted"
	}
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return fmt.Sprint("no answer within ", attemptTime)
	}
	return "the connection failed before an answer came"
}
