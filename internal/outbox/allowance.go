package outbox

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/channel"
)

// An allowance is a token bucket that limits a tenant's messages to one person. It holds burst messages, and gains
// one each period.
type allowance struct {
	burst int
	every time.Duration
}

var allowances = map[string]allowance{byEmail: {20, time.Minute}, bySMS: {10, 5 * time.Minute}}

// person returns the key of the destination's address in the table allowances. It is independent of the destination,
// so making that again does not reset the allowance.
func (t *turn) person() []byte {
	address := t.endpoint.target.Address
	if t.endpoint.channel == byEmail {
		address = channel.Mailbox(address)
	}
	return t.operator.TenantKey.Derive("the allowance of " + address)
}

// draw takes one message from the destination's allowance, and returns how many were available before. If there were
// none, it sets t.held to the wait for the next.
func (t *turn) draw(ctx context.Context) (room int, err error) {
	room = math.MaxInt
	err = t.spend(ctx, func(a allowance, spare time.Duration) int {
		if room = max(int(spare/a.every), 0); room == 0 {
			t.held = a.every - spare
		}
		return min(room, 1)
	})
	return room, err
}

// refund gives back a message that the provider did not take, so that an outage leaves the allowance whole.
func (t *turn) refund(ctx context.Context) error {
	return t.spend(ctx, func(allowance, time.Duration) int { return -1 })
}

// spend takes from the destination's allowance, if it has one, as many messages as decide returns. spare is what is
// left, as a duration in which a.every stands for one message.
func (t *turn) spend(ctx context.Context, decide func(a allowance, spare time.Duration) int) error {
	a, limited := allowances[t.endpoint.channel]
	if !limited {
		return nil
	}
	return t.commit(ctx, func(tx pgx.Tx) error {
		var now, fullAt time.Time
		err := tx.QueryRow(ctx, `INSERT INTO allowances (log, address, full_at) VALUES ($1, $2, now())
			ON CONFLICT (log, address) DO UPDATE SET full_at = greatest(allowances.full_at, excluded.full_at) RETURNING full_at`,
			t.endpoint.log, t.person()).Scan(&fullAt)
		if err == nil {
			err = tx.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now)
		}
		if err != nil {
			return err
		}
		messages := decide(a, time.Duration(a.burst)*a.every-fullAt.Sub(now))
		_, err = tx.Exec(ctx, `UPDATE allowances SET full_at = $3 WHERE log = $1 AND address = $2`,
			t.endpoint.log, t.person(), fullAt.Add(time.Duration(messages)*a.every))
		return err
	})
}

// forgetAllowance deletes the row of the destination's allowance, if that is full again.
func (t *turn) forgetAllowance(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `DELETE FROM allowances WHERE log = $1 AND address = $2 AND full_at < now()`, t.endpoint.log, t.person())
	return err
}
