package client

import (
	"context"
	"time"

	"github.com/google/uuid"
)

const erasuresPath = "/v1/erasures"

// Erasure is the destruction of the restricted values of one actor or entity. Its counts are of the
// events that have, or had, such values.
type Erasure struct {
	// ID is zero in a preview.
	ID         uuid.UUID `json:"id,omitzero"`
	ActorID    string    `json:"actor_id,omitzero"`
	EntityType string    `json:"entity_type,omitzero"`
	EntityID   string    `json:"entity_id,omitzero"`
	// OtherEntityIDs are the first 100 of the other keys that the row of a followed table has had.
	// It is erased under all of them, which OtherEntityIDCount counts.
	OtherEntityIDs     []string `json:"other_entity_ids,omitempty"`
	OtherEntityIDCount int      `json:"other_entity_id_count,omitzero"`
	// WaitingFor names an archive file that it cannot reach, and says why. It does not finish until it can.
	WaitingFor string `json:"waiting_for,omitzero"`
	// AsOf is the last seq that it covers.
	AsOf          int64 `json:"as_of"`
	Erased        int64 `json:"erased"`
	AlreadyErased int64 `json:"already_erased"`
	// Held counts the events whose values a legal hold has kept, and HeldBy how many each hold has. Erase
	// again once those have been released.
	Held      int64               `json:"held"`
	HeldBy    map[uuid.UUID]int64 `json:"held_by"`
	CreatedAt time.Time           `json:"created_at,omitzero"`
	// CreatedBy is the id of a key, "operator", or "user:" and a name.
	CreatedBy string `json:"created_by,omitzero"`
	// DryRun marks a preview, which has erased nothing.
	DryRun bool `json:"dry_run,omitzero"`
	// FinishedAt is zero while the erasure is running.
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// EraseActor destroys the restricted values of every event of an actor, and returns once that is done.
// It cannot be undone, and needs a key with the admin permission. Look at [Erasure.Held]: a hold is no error.
//
// If an error comes with an erasure that has an ID, the server goes on with it; see [Client.AwaitErasure].
func (c *Client) EraseActor(ctx context.Context, id string) (Erasure, error) {
	return c.erase(ctx, map[string]string{"actor_id": id})
}

// EraseEntity is [Client.EraseActor] for an entity.
func (c *Client) EraseEntity(ctx context.Context, entity EntityKey) (Erasure, error) {
	return c.erase(ctx, map[string]string{"entity_type": entity.Type, "entity_id": entity.ID})
}

// PreviewEraseActor counts what [Client.EraseActor] would take now, and erases nothing.
func (c *Client) PreviewEraseActor(ctx context.Context, id string) (Erasure, error) {
	return ask[Erasure](ctx, c, erasuresPath, nil, map[string]any{"actor_id": id, "dry_run": true})
}

// PreviewEraseEntity is [Client.PreviewEraseActor] for an entity.
func (c *Client) PreviewEraseEntity(ctx context.Context, entity EntityKey) (Erasure, error) {
	return ask[Erasure](ctx, c, erasuresPath, nil, map[string]any{"entity_type": entity.Type, "entity_id": entity.ID, "dry_run": true})
}

func (c *Client) erase(ctx context.Context, subject map[string]string) (Erasure, error) {
	started, err := ask[Erasure](ctx, c, erasuresPath, nil, subject)
	if err != nil || !started.FinishedAt.IsZero() {
		return started, err
	}
	finished, err := c.AwaitErasure(ctx, started.ID)
	if err != nil {
		return started, err
	}
	return finished, nil
}

// AwaitErasure returns an erasure once it has finished.
func (c *Client) AwaitErasure(ctx context.Context, id uuid.UUID) (erasure Erasure, err error) {
	err = poll(ctx, func() (_ bool, err error) {
		erasure, err = ask[Erasure](ctx, c, erasuresPath+"/"+id.String(), nil, nil)
		return !erasure.FinishedAt.IsZero(), err
	})
	return erasure, err
}
