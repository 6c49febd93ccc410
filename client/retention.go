package client

import (
	"context"
	"time"
)

const retentionPath = "/v1/retention"

// Policy says how long after their receipt events are kept.
type Policy struct {
	// ActivityGroup is empty in the tenant's own policy, which is for the events that have no other.
	ActivityGroup string `json:"activity_group,omitzero"`
	// Keep is as [Client.SetRetention] takes it.
	Keep string `json:"keep"`
	// NextPurgeAt is when a server next applies the policy, unless that keeps for ever.
	NextPurgeAt time.Time `json:"next_purge_at,omitzero"`
}

// Retention is all of a tenant's policies, and what they have done. With none, nothing is purged.
type Retention struct {
	Policies []Policy `json:"policies"`
	// PurgedEvents counts since the tenant was made.
	PurgedEvents int64     `json:"purged_events"`
	LastPurgeAt  time.Time `json:"last_purge_at,omitzero"`
}

// Retention returns the tenant's policies. Like every call on policies, purges and holds, it needs a key with
// the admin permission and no pin.
func (c *Client) Retention(ctx context.Context) (Retention, error) {
	return ask[Retention](ctx, c, retentionPath, nil, nil)
}

// SetRetention makes or replaces the tenant's own policy, which servers then apply by themselves. keep is
// "forever", or at least 2 seconds in whole s, m (minutes), h, d, w and y (366 days), such as "90d" or "1h30m".
func (c *Client) SetRetention(ctx context.Context, keep string) (Policy, error) {
	return ask[Policy](ctx, c, retentionPath+":set", nil, map[string]string{"keep": keep})
}

// SetGroupRetention is [Client.SetRetention] for one activity group, in which it replaces the tenant's policy.
// An empty group is [ErrInvalid]: it never stands for the whole tenant.
func (c *Client) SetGroupRetention(ctx context.Context, group, keep string) (Policy, error) {
	return ask[Policy](ctx, c, retentionPath+":set", nil, map[string]string{"activity_group": group, "keep": keep})
}

// UnsetRetention removes the tenant's own policy, and returns those that are left. It fails with [ErrNotFound]
// if there is none, which may be the doing of a try whose answer was lost.
func (c *Client) UnsetRetention(ctx context.Context) (Retention, error) {
	return ask[Retention](ctx, c, retentionPath+":unset", nil, struct{}{})
}

// UnsetGroupRetention is [Client.UnsetRetention] for one activity group, which then comes under the tenant's policy.
func (c *Client) UnsetGroupRetention(ctx context.Context, group string) (Retention, error) {
	return ask[Retention](ctx, c, retentionPath+":unset", nil, map[string]string{"activity_group": group})
}

// Purge counts the events that a purge took, or would take.
type Purge struct {
	Events int64 `json:"events"`
	// Held counts those that have come due since the purge before, and that a hold keeps.
	Held int64 `json:"held"`
}

// Purge applies the policies now, and returns once nothing is due. It cannot be undone. It waits for the
// tenant's unfinished report runs. Beside an error it counts what has gone so far; what a try took whose
// answer was lost is only in [Retention.PurgedEvents].
func (c *Client) Purge(ctx context.Context) (total Purge, err error) {
	err = poll(ctx, func() (bool, error) {
		turn, err := ask[struct {
			Purge
			Finished bool `json:"finished"`
		}](ctx, c, retentionPath+":run", nil, struct{}{})
		total.Events, total.Held = total.Events+turn.Events, total.Held+turn.Held
		return turn.Finished, err
	})
	return total, err
}

// PreviewPurge counts what [Client.Purge] would take now, and changes nothing.
func (c *Client) PreviewPurge(ctx context.Context) (Purge, error) {
	return ask[Purge](ctx, c, retentionPath+":run", nil, map[string]bool{"dry_run": true})
}
