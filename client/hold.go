package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
)

const holdsPath = "/v1/holds"

// Hold is a legal hold. Until it is released, no event in its scope is purged or erased, whenever that arrives.
type Hold struct {
	ID uuid.UUID `json:"id"`
	// Seq is that of the record of its placing in the system log.
	Seq int64 `json:"seq"`
	// Scope has list parameters, with times resolved.
	Scope    url.Values `json:"scope"`
	Reason   string     `json:"reason"`
	PlacedAt time.Time  `json:"placed_at"`
	// CreatedBy is the id of a key, "operator", or "user:" and a name.
	CreatedBy string `json:"created_by,omitzero"`
	// ReleasedAt is zero while the hold is in force.
	ReleasedAt time.Time `json:"released_at,omitzero"`
}

// PlaceHold puts a hold on the times and filters of a scope, other than SessionID. The zero Scope is the whole log.
//
// A second try could place a second hold, which would outlast the release of the first. So only a 429 is
// retried: after [ErrUnavailable] or ctx's error, [Client.Holds] tells whether the hold was placed.
func (c *Client) PlaceHold(ctx context.Context, scope Scope, reason string) (Hold, error) {
	query, err := scope.query()
	if err != nil {
		return Hold{}, err
	}
	return askFor[Hold](ctx, c, request{path: holdsPath, atMostOnce: true}, map[string]any{"scope": query, "reason": reason})
}

// ReleaseHold ends a hold, so that the next purge takes what only it kept. Releasing it again does nothing.
func (c *Client) ReleaseHold(ctx context.Context, id uuid.UUID) (Hold, error) {
	return askFor[Hold](ctx, c, request{method: http.MethodDelete, path: holdsPath + "/" + id.String()}, nil)
}

// Holds returns a read of every hold, released ones too, oldest first. Each is as it was when its page was
// read. The receipt's snapshot is one of the system log.
func (c *Client) Holds() CompletenessRead[Hold] {
	return resources(c, holdsPath, func(h Hold) int64 { return h.Seq })
}
