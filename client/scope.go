package client

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// Log names one of a tenant's logs.
type Log string

// The logs. The empty Log means LogEvents.
const (
	LogEvents Log = "events"
	LogSystem Log = "system"
)

// Scope says which events a read covers. The zero value is all of them.
//
// Each filter matches any of its values exactly, and a nil filter is no
// filter. A filter that is empty but not nil, or holds an empty string, makes
// the read fail with [ErrInvalid]: it never widens to everything.
type Scope struct {
	// From is inclusive and To is exclusive. A zero time is no bound.
	From, To time.Time
	// FromText and ToText stand in for From and To, and are resolved by the
	// server: RFC 3339, a date, "today", "yesterday", or a time before now such as "-30d".
	FromText, ToText string
	// Timezone is the IANA zone of dates in FromText and ToText; UTC by default.
	Timezone string

	ActivityType   []string
	ActivityGroup  []string
	ActivityStatus []string
	Outcome        []string
	ErrorCode      []string
	EntityType     []string
	EntityID       []string
	ActorID        []string
	ActorType      []string
	ActorRole      []string
	// CorrelationID and FlowType match the parent or the target flow.
	CorrelationID []string
	FlowType      []string
	// SessionID matches actor.context.session_id. It needs the restricted permission, and the read is recorded.
	SessionID []string
	// Metadata holds a filter for each key. All of them must match.
	Metadata map[string][]string
	// Filter asks what exact matches cannot, and must match too. See [Where].
	Filter Filter

	// AsOf pins the snapshot to the events with seq up to it. It is a pointer
	// because 0, the empty log, is a snapshot too. See [Scope.At].
	AsOf *int64
	// AfterSeq keeps the events with a greater seq, and makes [Seq] the default sort.
	AfterSeq int64
	// Fingerprint makes the read fail with [ErrGone] unless the log is still the
	// same up to AsOf or, without AsOf, up to AfterSeq.
	Fingerprint string
	// RetainedOnly accepts a scope from which a purge has removed events.
	RetainedOnly bool
	Log          Log
}

// At returns s pinned to the snapshot of an earlier read, so that the two agree.
func (s Scope) At(r Receipt) Scope {
	s.AsOf, s.Fingerprint = &r.AsOf, r.Fingerprint
	return s
}

// query returns s as list parameters. It refuses what they cannot express,
// and leaves the rest for the server to judge.
func (s Scope) query() (url.Values, error) {
	q := url.Values{}
	filters := map[string][]string{
		"activity_type": s.ActivityType, "activity_group": s.ActivityGroup, "activity_status": s.ActivityStatus,
		"outcome": s.Outcome, "error_code": s.ErrorCode, "entity_type": s.EntityType, "entity_id": s.EntityID,
		"actor_id": s.ActorID, "actor_type": s.ActorType, "actor_role": s.ActorRole,
		"correlation_id": s.CorrelationID, "flow_type": s.FlowType, "session_id": s.SessionID,
	}
	for key, values := range s.Metadata {
		// Naming the key asks for a filter, even with nil for its values.
		filters["metadata."+key] = append([]string{}, values...)
	}
	for name, values := range filters {
		switch {
		case values == nil:
		case len(values) == 0:
			return nil, invalid("the filter %s has no values; give it one, or leave it out to match everything", name)
		case slices.Contains(values, ""):
			return nil, invalid("the filter %s holds an empty string", name)
		default:
			q[name] = slices.Clone(values)
		}
	}
	if err := errors.Join(setBound(q, "from", s.From, s.FromText), setBound(q, "to", s.To, s.ToText)); err != nil {
		return nil, err
	}
	if s.Filter.err != nil {
		return nil, invalid("the filter: %w", s.Filter.err)
	}
	setText(q, "filter", s.Filter.text)
	setText(q, "timezone", s.Timezone)
	setText(q, "fingerprint", s.Fingerprint)
	setText(q, "log", string(s.Log))
	if s.AsOf != nil {
		q.Set("as_of", strconv.FormatInt(*s.AsOf, 10))
	}
	if s.followsSeq() {
		q.Set("after_seq", strconv.FormatInt(s.AfterSeq, 10))
	}
	if s.RetainedOnly {
		q.Set("retained_only", "true")
	}
	return q, nil
}

// followsSeq reports whether AfterSeq is meant, which a fingerprint makes true even of 0.
func (s Scope) followsSeq() bool {
	return s.AfterSeq != 0 || (s.Fingerprint != "" && s.AsOf == nil)
}

func setBound(q url.Values, name string, t time.Time, text string) error {
	if !t.IsZero() {
		if text != "" {
			return invalid("%s is given both as a time and as text", name)
		}
		rfc3339, err := t.UTC().MarshalText()
		if err != nil {
			return invalid("%s: %w", name, err)
		}
		text = string(rfc3339)
	}
	setText(q, name, text)
	return nil
}

func setText(q url.Values, name, value string) {
	if value != "" {
		q.Set(name, value)
	}
}
