package client

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/batchget"
	"github.com/auditapi/auditapi/internal/completeness"
)

// Errors to test for with [errors.Is]. One error may match several.
var (
	// ErrIncomplete says that a read did not add up, by the client's tripwire or the server's.
	ErrIncomplete = completeness.ErrIncomplete
	// ErrPurged says that a purge overlaps the scope. See [Scope.RetainedOnly].
	ErrPurged = completeness.ErrPurged
	// ErrPosition says that a [Position] is damaged or belongs to another read.
	ErrPosition = completeness.ErrPosition
	// ErrInvalid says that a scope, option or event is at fault: 400, 415, 422, or found before sending.
	ErrInvalid = errors.New("invalid request")
	// ErrUnauthorized is a 401: the key is not valid.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrForbidden is a 403: the key lacks a permission, or the request leaves its pin.
	ErrForbidden = errors.New("forbidden")
	// ErrNotFound says that the server has no such event for this key.
	ErrNotFound = errors.New("not found")
	// ErrConflict is a 409: an id is already stored with other values.
	ErrConflict = errors.New("conflict")
	// ErrGone is a 410: the snapshot was purged or rewound. Start a new read.
	ErrGone = errors.New("gone")
	// ErrTooLarge says that a size limit was passed: 413, or found before sending.
	ErrTooLarge = batchget.ErrTooLarge
	// ErrProtocol says that an answer is malformed, or too long to be a server's.
	ErrProtocol = errors.New("the answer is not one that auditapi gives")
	// ErrUnavailable says that a passing fault outlasted the retry budget. A
	// write may or may not be stored; it is safe to resend with the same ids.
	ErrUnavailable = errors.New("the server is unavailable")
)

// Error is a refusal by the server, or by a proxy in front of it.
type Error struct {
	// Status is the HTTP status.
	Status int `json:"status"`
	// Code is stable, such as "invalid_parameter". It is empty when the answer was no problem document.
	Code string `json:"code"`
	// Detail names the cause and says what to do.
	Detail string `json:"detail"`
	// Items are the items of the request that are at fault.
	Items []ItemError `json:"errors,omitempty"`
	// Position is the character of [Scope.Filter] that is at fault, from 1, or else 0.
	Position int `json:"position,omitzero"`
	// RetryAfter is how long the server asked to be left alone, if it did.
	RetryAfter time.Duration `json:"-"`
}

// ItemError is a fault in one item of a request.
type ItemError struct {
	// Index is the item's place in the request, from 0.
	Index  int    `json:"index"`
	Field  string `json:"field,omitempty"`
	Detail string `json:"detail"`
}

func (e ItemError) cause() string {
	return strings.TrimSpace(e.Field + " " + e.Detail)
}

// Error gives the detail, the first item at fault, the status and the code.
func (e *Error) Error() string {
	detail := e.Detail
	if len(e.Items) > 0 && !strings.Contains(detail, e.Items[0].Detail) {
		detail += fmt.Sprintf("; item %d: %s", e.Items[0].Index, e.Items[0].cause())
	}
	return fmt.Sprintf("%s (%s)", detail, strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, e.Code)))
}

// Is matches the package's sentinel errors.
func (e *Error) Is(target error) bool {
	return target != nil && (target == byStatus[e.Status] || target == byCode[e.Code])
}

var byStatus = map[int]error{
	http.StatusBadRequest:            ErrInvalid,
	http.StatusUnauthorized:          ErrUnauthorized,
	http.StatusForbidden:             ErrForbidden,
	http.StatusConflict:              ErrConflict,
	http.StatusGone:                  ErrGone,
	http.StatusRequestEntityTooLarge: ErrTooLarge,
	http.StatusUnsupportedMediaType:  ErrInvalid,
	http.StatusUnprocessableEntity:   ErrInvalid,
	http.StatusTooManyRequests:       ErrUnavailable,
	http.StatusBadGateway:            ErrUnavailable,
	http.StatusServiceUnavailable:    ErrUnavailable,
	http.StatusGatewayTimeout:        ErrUnavailable,
}

// ErrNotFound goes by code, because the bare 404 of a wrong URL does not show
// that an event is absent.
var byCode = map[string]error{
	"not_found":       ErrNotFound,
	"incomplete_read": ErrIncomplete,
	"purged":          ErrPurged,
}

// refusal rebuilds the error of a response that is not a 200. It never quotes
// a body that is not a problem document.
func refusal(response *http.Response, body []byte) *Error {
	e := new(Error)
	if json.Unmarshal(body, e) != nil || e.Code == "" || e.Detail == "" {
		*e = Error{Detail: http.StatusText(response.StatusCode) + ", in an answer that is not auditapi's; check the URL and any proxy"}
	}
	e.Status = response.StatusCode
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(after); err == nil {
		e.RetryAfter = max(time.Until(date), 0)
	}
	return e
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}
