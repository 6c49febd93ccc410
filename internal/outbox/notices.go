package outbox

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/channel"
)

// A noticeFeed brings a destination its notices, one at a time, and those of each sender in order.
type noticeFeed struct{ *turn }

func (f noticeFeed) queue(ctx context.Context, room int) error {
	e := f.endpoint
	return f.lease.Commit(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `SELECT seq FROM notices WHERE log = $1 AND destination = $2 ORDER BY seq LIMIT $3`, e.log, e.ID, room)
		seqs, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil || len(seqs) == 0 {
			return err
		}
		const these = ` FROM notices WHERE log = $1 AND destination = $2 AND seq = ANY ($3)`
		batch := &pgx.Batch{}
		batch.Queue(`INSERT INTO deliveries (log, webhook, seq, event, queued_at, sender, notice)
			SELECT log, destination, seq, $4, queued_at, sender, notice`+these, e.log, e.ID, seqs, uuid.Nil)
		batch.Queue(`DELETE`+these, e.log, e.ID, seqs)
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		return moves{pending: len(seqs)}.count(ctx, tx, e)
	})
}

// load reads all that is pending of each sender that has something due, so that no "resolved" passes its "fired".
func (f noticeFeed) load(ctx context.Context) error {
	rows, _ := f.Store.Pool().Query(ctx, `SELECT `+deliveryColumns+` FROM `+ofEndpoint+` AND finished_at IS NULL AND state = 'pending'
		AND sender IN (SELECT sender FROM `+ofEndpoint+` AND finished_at IS NULL AND due_at <= now()) ORDER BY seq LIMIT $3`,
		f.endpoint.log, f.endpoint.ID, turnDeliveries)
	defer rows.Close()
	for size := 0; size < turnBytes && rows.Next(); {
		d, err := scanDelivery(f.operator, rows)
		if err != nil {
			return err
		}
		f.attempts, size = append(f.attempts, attempt{Delivery: d}), size+len(d.sealed)
	}
	return rows.Err()
}

// send sends the notices one by one. When the address's allowance has room for only one more message, that message is
// a digest of all the remaining notices.
func (f noticeFeed) send(ctx context.Context) error {
	var left []*attempt
	for i := range f.attempts {
		left = append(left, &f.attempts[i])
	}
	for start, downInARow := time.Now(), 0; len(left) > 0 && time.Since(start) < turnTime && downInARow < parallel; {
		room, err := f.draw(ctx)
		if err != nil || room == 0 {
			return err
		}
		some := left[:1]
		if room == 1 {
			some = left
		}
		result := f.sendOne(ctx, some)
		if result.Failure != "" && ctx.Err() != nil { // a request that the server cut short does not count
			break
		}
		for _, a := range some {
			a.result = &result
		}
		if left = left[len(some):]; !result.Down {
			downInARow = 0
			continue
		}
		if err := f.refund(ctx); err != nil || result.RetryAfter > 0 {
			return err
		}
		downInARow++
		left = slices.DeleteFunc(left, func(a *attempt) bool { return a.Sender == some[0].Sender })
	}
	return nil //nolint:nilerr // a server that is stopping still settles what it has sent
}

// sendOne sends one message for some notices.
func (f noticeFeed) sendOne(ctx context.Context, some []*attempt) channel.Result {
	var notices []channel.Notice
	for _, a := range some {
		notices = append(notices, a.notice)
	}
	id, notice, to := some[len(some)-1].MessageID, channel.Digest(notices), f.endpoint.target
	switch {
	case f.endpoint.channel == byWebhook:
		return f.client.Notify(ctx, to.Target, id, notice)
	case f.endpoint.channel == byEmail && f.Mailer != nil:
		return f.Mailer.Send(ctx, to.Address, id, notice)
	case f.endpoint.channel == byEmail:
		return channel.Result{Failure: errNoMailer.Error(), Down: true}
	case f.Twilio != nil:
		return f.Twilio.Send(ctx, to.Address, notice)
	}
	return channel.Result{Failure: errNoTwilio.Error(), Down: true}
}
