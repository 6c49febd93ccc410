package outbox

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/channel"
)

// An allowance is how many messages a tenant may send to one person: a burst, which then grows back one at a time.
type allowance struct {
	burst int
	every time.Duration
}

var allowances = map[string]allowance{byEmail: {20, time.Minute}, bySMS: {10, 5 * time.Minute}}

// person names an address in the table allowances, which outlives destinations.
func (t *turn) person() []byte {
	address := t.endpoint.target.Address
	if t.endpoint.channel == byEmail {
		address = channel.Mailbox(address)
	}
	return t.operator.TenantKey.Derive("the allowance of " + address)
}

// draw takes one message from the destination's allowance, and returns how many it had room for. If that is none,
// the next turn waits for one.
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

// spend takes as many messages as decide says from the destination's allowance, if it has one. decide is told what is
// left, as the time that so much takes to grow.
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

// forgetAllowance removes the destination's if it is whole.
func (t *turn) forgetAllowance(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `DELETE FROM allowances WHERE log = $1 AND address = $2 AND full_at < now()`, t.endpoint.log, t.person())
	return err
}
