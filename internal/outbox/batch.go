package outbox

import (
	"context"
	"encoding/binary"

	"github.com/jackc/pgx/v5"
)

// encodeSeqs returns the column seqs of a batch: the step from each seq to the next.
func (d *Delivery) encodeSeqs() []byte {
	if !d.batch {
		return nil
	}
	steps := make([]byte, 0, len(d.seqs))
	for i, seq := range d.seqs[1:] {
		steps = binary.AppendVarint(steps, seq-d.seqs[i])
	}
	return steps
}

func decodeSeqs(first int64, steps []byte) []int64 {
	seqs := append(make([]int64, 0, 1+len(steps)), first)
	for step, n := binary.Varint(steps); n > 0; step, n = binary.Varint(steps) {
		seqs, steps = append(seqs, seqs[len(seqs)-1]+step), steps[n:]
	}
	return seqs
}

// newDeliveries is a SQL table expression over the fields of [columns], passed as $3 to $6.
const newDeliveries = `unnest($3::bigint[], $4::uuid[], $5::bigint[], $6::bytea[])`

type columns struct {
	seq, events []int64
	event       [][16]byte
	seqs        [][]byte
}

func columnsOf(deliveries []Delivery) (c columns) {
	for _, d := range deliveries {
		c.seq, c.event, c.events, c.seqs = append(c.seq, d.Seq), append(c.event, d.event), append(c.events, int64(len(d.seqs))), append(c.seqs, d.encodeSeqs())
	}
	return c
}

// part returns an attempt at a new delivery, which has a's events at the given ascending positions.
func (a *attempt) part(places []int) attempt {
	part := attempt{Delivery: a.Delivery}
	part.seqs, part.batch = nil, true
	for _, i := range places {
		part.seqs, part.items = append(part.seqs, a.seqs[i]), append(part.items, a.items[i])
	}
	part.Seq, part.event = part.seqs[0], part.items[0].id
	part.describe()
	return part
}

func span(from, to int) (places []int) {
	for ; from < to; from++ {
		places = append(places, from)
	}
	return places
}

// split replaces a delivery by its parts, and adds those to the turn's attempts. It does neither if the delivery has
// been retried or discarded meanwhile.
func (t *turn) split(ctx context.Context, tx pgx.Tx, whole attempt, parts []attempt) error {
	tag, err := tx.Exec(ctx, `DELETE FROM `+ofEndpoint+` AND seq = $3 AND state = 'pending' AND attempts = $4`, t.endpoint.log, t.ID, whole.Seq, whole.Attempts)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	var made []Delivery
	for _, part := range parts {
		made, t.attempts = append(made, part.Delivery), append(t.attempts, part)
	}
	c := columnsOf(made)
	_, err = tx.Exec(ctx, `INSERT INTO deliveries (log, webhook, seq, event, events, seqs, attempts, queued_at, due_at)
		SELECT $1, $2, *, $7::integer, $8::timestamptz, $9::timestamptz FROM `+newDeliveries,
		t.endpoint.log, t.ID, c.seq, c.event, c.events, c.seqs, whole.Attempts, whole.QueuedAt, whole.DueAt)
	return err
}

// splitByResults replaces each attempt whose result has parts.
func (t *turn) splitByResults(ctx context.Context, tx pgx.Tx) error {
	attempts := t.attempts
	t.attempts = nil
	for _, a := range attempts {
		if a.result == nil || a.result.Parts == nil {
			t.attempts = append(t.attempts, a)
			continue
		}
		var parts []attempt
		from := 0
		for _, p := range a.result.Parts {
			part := a.part(span(from, from+p.Events))
			part.result, from = p.Result, from+p.Events
			parts = append(parts, part)
		}
		if err := t.split(ctx, tx, a, parts); err != nil {
			return err
		}
	}
	return nil
}
