// Package scope parses the parameters that every list shares, and says which events they select.
//
// Parsing is strict: a parameter that is unknown, empty, malformed or out of range is an error, because
// a read that ignored it would answer another question than the one asked.
package scope

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/keyset"
)

// The logs of a tenant.
const (
	EventsLog = "events"
	SystemLog = "system"
)

// A Scope is a set of events in one log.
type Scope struct {
	Log          string
	From, To     event.Micros // From inclusive, To exclusive
	AfterSeq     int64
	Filter       filter.Filter
	RetainedOnly bool
	HasStart     bool // from or after_seq was given, so a purge after it is not to be taken for the log's start
	Beyond       Beyond
	Window       event.Micros // of NearbyEvents
	Reads        event.Set    // the fields on whose values an answer's figures depend
}

// Restricted returns the restricted fields on which an answer depends, whichever it shows. They are gated and recorded,
// and an erasure changes the answer.
func (s *Scope) Restricted() event.Set { return (s.Filter.Fields() | s.Reads) & event.Restricted }

// Has reports whether an event, which must have the filter's fields, is in the scope.
func (s *Scope) Has(e *event.Event) bool {
	return s.From <= e.Timestamp && e.Timestamp < s.To && s.AfterSeq < e.Seq && s.Filter.Matches(e)
}

// A Beyond names the events outside a scope on which the answer for it depends.
type Beyond uint8

// The zero Beyond is none. Later and earlier events may go together.
const (
	WholeFlows    Beyond = 1 << iota // every event of the flows in scope
	LaterEvents                      // any event since From
	EarlierEvents                    // any event before To
	NearbyEvents                     // any event within Window of the scope's times
)

// A Request asks for one page of a scope.
type Request struct {
	Scope
	Sort         keyset.Sort
	AsOf         *int64              // nil for the log's head
	Fingerprint  *keyset.Fingerprint // of AsOf or, without one, of AfterSeq
	Cursor       string
	Limit        int
	IncludeTotal bool
	Projection   event.Projection
	Zone         *time.Location
	Subjects

	// These spell the times in a way that stays the same as time passes.
	from, to, idleSince string
}

// Hash identifies the walk that r is a page of, for the given resource. It leaves out what may change
// from page to page, and the snapshot, which the cursor carries.
func (r *Request) Hash(resource string) [16]byte {
	text := binary.AppendVarint(make([]byte, 0, 256), r.AfterSeq)
	add := func(parts ...string) {
		text = binary.AppendUvarint(text, uint64(len(parts)))
		for _, part := range parts {
			text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
		}
	}
	add(resource, r.Log, string(r.Sort), r.from, r.to)
	if r.Drifted {
		add("drifted")
	}
	if r.SortFigure != "" {
		add("sort", r.SortFigure)
	}
	if r.RetainedOnly {
		add("retained_only")
	}
	r.Filter.Identify(add)
	if f := &r.FlowFilter; r.Narrows() || f.FinalSteps != nil {
		add(r.idleSince, fmt.Sprintf("%t %q %q %q %q", r.Unrecovered, f.FinalSteps.Given(), f.Statuses, f.Types, f.LastSteps))
	}
	if f := &r.FlowFilter; f.Typed || f.Untyped {
		add("has_type", fmt.Sprint(f.Typed))
	}
	sum := sha256.Sum256(text)
	return [16]byte(sum[:])
}
