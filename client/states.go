package client

import (
	"context"
	stdjson "encoding/json"
	"net/url"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/batchget"
	"github.com/auditapi/auditapi/internal/completeness"
)

// Moment is when entities are looked at. The zero value is now.
type Moment struct {
	// To leaves out the events at or after it.
	To time.Time `json:"to,omitzero"`
	// AsOf, Fingerprint and RetainedOnly are as in [Scope].
	AsOf         *int64 `json:"as_of,omitzero"`
	Fingerprint  string `json:"fingerprint,omitzero"`
	RetainedOnly bool   `json:"retained_only,omitzero"`
}

// EntityState is an entity at a [Moment].
type EntityState struct {
	EntityKey
	// Event is its latest, by timestamp and then seq.
	Event Event `json:"event"`
	// State is the after value of StateEventID, its latest event that has a before or an after value. So
	// a deleted entity has none. Both are restricted, and come only when [WithFields] has "state".
	State        stdjson.RawMessage `json:"state,omitzero"`
	StateEventID uuid.UUID          `json:"state_event_id,omitzero"`
	// StateErased says that there was a State, and that an erasure has destroyed it.
	StateErased bool `json:"state_erased,omitzero"`
}

// EntityStates accounts for each distinct entity that was asked for once, in the order of the request.
type EntityStates struct {
	Items []EntityState `json:"items"`
	// Missing holds those that had no event by then.
	Missing []EntityKey `json:"missing"`
	Snapshot
}

// EntityStates returns the latest event and the state of any number of entities, all from one snapshot;
// or an error and nothing. It takes [WithFields] and [WithLog].
func (c *Client) EntityStates(ctx context.Context, entities []EntityKey, at Moment, options ...ReadOption) (EntityStates, error) {
	o, err := gather(options, "WithFields", "WithLog")
	if err != nil {
		return EntityStates{}, err
	}
	query := url.Values{}
	setText(query, "log", string(o.log))
	at.To = at.To.UTC()
	var snapshot Snapshot
	result, err := batchget.Source[EntityKey, EntityState]{
		ID: func(s EntityState) EntityKey { return s.EntityKey },
		Fetch: func(ctx context.Context, ids []EntityKey) (batchget.Result[EntityKey, EntityState], error) {
			answer, err := ask[EntityStates](ctx, c, "/v1/entities:batchGet", query, struct {
				IDs []EntityKey `json:"ids"`
				Moment
				Fields []string `json:"fields,omitzero"`
			}{ids, at, o.fields})
			if err == nil {
				err = answer.is(at.AsOf, at.RetainedOnly)
			}
			if err == nil && snapshot.Fingerprint != "" && answer.Fingerprint != snapshot.Fingerprint {
				err = completeness.Incomplete("%w since the first of the requests; try again", ErrPurged)
			}
			if err == nil {
				snapshot, at.AsOf, at.Fingerprint = answer.Snapshot, &answer.AsOf, answer.Fingerprint
			}
			return batchget.Result[EntityKey, EntityState]{Items: answer.Items, Missing: answer.Missing}, err
		},
	}.Get(ctx, entities)
	if err != nil {
		return EntityStates{}, err
	}
	return EntityStates{result.Items, result.Missing, snapshot}, nil
}

// Snapshot is the state of the log that an answer is of.
type Snapshot struct {
	AsOf        int64  `json:"as_of"`
	Fingerprint string `json:"fingerprint"`
	// Purged says that a purge overlaps the scope, which [Scope.RetainedOnly] accepted.
	Purged bool `json:"purged,omitzero"`
	// Unjudged is as in a [Receipt].
	Unjudged int64 `json:"unjudged,omitzero"`
}

// is fails unless the answer names a snapshot, and the one that was pinned if any was, and lacks nothing
// that was asked for.
func (s Snapshot) is(pinned *int64, retainedOnly bool) error {
	switch {
	case s.Fingerprint == "" || pinned != nil && *pinned != s.AsOf:
		return completeness.Incomplete("the answer names no snapshot, or another than the one asked for")
	case s.Purged && !retainedOnly:
		return completeness.ErrNotRetained
	}
	return nil
}
