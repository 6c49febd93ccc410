// Package problem is the one error type that may reach a caller of the API. Any other error is a fault
// of the server, and its text stays in the server's log.
package problem

import (
	"errors"
	"fmt"
)

// A Code names a kind of problem. Callers' programs depend on these values.
type Code string

// The codes.
const (
	InvalidParameter   Code = "invalid_parameter"
	InvalidCursor      Code = "invalid_cursor"
	Unauthorized       Code = "unauthorized"
	Forbidden          Code = "forbidden"
	OutsidePin         Code = "outside_pin"
	NotFound           Code = "not_found"
	MethodNotAllowed   Code = "method_not_allowed"
	IDConflict         Code = "id_conflict"
	Conflict           Code = "conflict"
	NotReady           Code = "not_ready"
	Held               Code = "legal_hold"
	LogRewound         Code = "log_rewound"
	Purged             Code = "purged"
	Erased             Code = "erased"
	Expired            Code = "expired"
	PreconditionFailed Code = "precondition_failed"
	BadRange           Code = "range_not_satisfiable"
	TooLarge           Code = "too_large"
	UnsupportedMedia   Code = "unsupported_media_type"
	InvalidBody        Code = "invalid_body"
	TooManyRequests    Code = "too_many_requests"
	IncompleteRead     Code = "incomplete_read"
	Internal           Code = "internal"
	Unavailable        Code = "unavailable"
	StorageFull        Code = "storage_full"
)

// An Error says what is wrong and what to do about it. It never holds a restricted value.
type Error struct {
	Code   Code
	Detail string
	Items  []Item

	Position int // of the character of a filter that is at fault, from 1
}

func (e *Error) Error() string { return e.Detail }

// An Item is a fault in one element of a request's body.
type Item struct {
	Index  int
	Field  string // empty when the element as a whole is at fault
	Detail string
}

func (i Item) String() string {
	if i.Field == "" {
		return i.Detail
	}
	return i.Field + " " + i.Detail
}

// New returns an *Error with a formatted detail.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// OfItems returns an *Error that lists items and spells out the first, or nil if there are none.
func OfItems(code Code, items []Item) error {
	if len(items) == 0 {
		return nil
	}
	detail := fmt.Sprintf("item %d: %s", items[0].Index, items[0])
	if len(items) > 1 {
		detail += fmt.Sprintf(" (and %d more, listed in errors)", len(items)-1)
	}
	return &Error{Code: code, Detail: detail, Items: items}
}

// CodeOf returns the code of the *Error in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}
