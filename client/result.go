package client

import "github.com/auditapi/auditapi/internal/completeness"

// Page is part of a list, for a screen. It claims no completeness.
type Page[T any] struct {
	Items []T `json:"items"`
	// NextCursor is empty when nothing is left.
	NextCursor string `json:"next_cursor"`
	// TotalInScope counts the whole list. It is nil when the server gave no total.
	TotalInScope *int64 `json:"total_in_scope,omitzero"`
	AsOf         int64  `json:"as_of"`
	Fingerprint  string `json:"fingerprint"`
	// Purged says that a purge has removed items from the scope.
	Purged bool `json:"purged,omitzero"`
	// Unjudged is as in a [Receipt].
	Unjudged int64 `json:"unjudged,omitzero"`
	// UnmatchedFinalSteps are, on the first page of flows, those that no flow in scope has.
	UnmatchedFinalSteps []string `json:"unmatched_final_steps,omitzero"`
}

// Complete is every item of a scope. Only [CompletenessRead.All] makes one, so
// a function that needs the whole set should take it in place of a slice.
type Complete[T any] struct {
	items   []T
	receipt Receipt
}

// Items returns the items in the order of the read. It panics on a zero
// Complete, which would otherwise pass for an empty scope.
func (c Complete[T]) Items() []T {
	c.mustBeRead()
	return c.items
}

// Receipt says what was read. It panics on a zero Complete.
func (c Complete[T]) Receipt() Receipt {
	c.mustBeRead()
	return c.receipt
}

func (c Complete[T]) mustBeRead() {
	if c.items == nil {
		panic("client: this Complete did not come from a finished read; check the error of All")
	}
}

// Receipt names the snapshot of a whole read. File it with a report:
// [Scope.At] reads the same events again, or fails.
type Receipt struct {
	// Count is the number of items in the scope.
	Count int64 `json:"count"`
	// AsOf is the seq of the last event in the log at the time.
	AsOf int64 `json:"as_of"`
	// Fingerprint identifies the log up to AsOf.
	Fingerprint string `json:"fingerprint"`
	// Purged says that a purge had removed items, which [Scope.RetainedOnly] accepted.
	Purged bool `json:"purged,omitzero"`
	// Unjudged counts the events for which the answer is in doubt, because it depends on values that have been erased.
	Unjudged int64 `json:"unjudged,omitzero"`
}

// Position is how far a read has come. It is stored as text, or as a JSON
// string, and only a read with the same scope, sort and fields accepts it. It
// grants no access. The zero value is the start of any read.
type Position struct{ at completeness.Position }

// Delivered returns how many items of the walk lie before p.
func (p Position) Delivered() int64 { return p.at.Delivered }

// Total returns how many items the whole walk has.
func (p Position) Total() int64 { return p.at.Count }

// Snapshot returns the state of the log that the walk is of.
func (p Position) Snapshot() Snapshot {
	return Snapshot{AsOf: p.at.AsOf, Fingerprint: p.at.Fingerprint, Purged: p.at.Purged, Unjudged: p.at.Unjudged}
}

// IsZero reports whether p is the start.
func (p Position) IsZero() bool { return p == Position{} }

// MarshalText returns URL-safe text, which is empty for the zero Position.
func (p Position) MarshalText() ([]byte, error) { return p.at.Encode() }

// UnmarshalText undoes MarshalText. Damaged text gives [ErrPosition].
func (p *Position) UnmarshalText(text []byte) error {
	at, err := completeness.DecodePosition(text)
	if err != nil {
		return err
	}
	p.at = at
	return nil
}
