package read

import (
	"context"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/batchget"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// A Batch accounts for each id that was asked for.
type Batch struct {
	Items   []byte // JSON objects, with commas between them, in the order of the ids
	Missing []uuid.UUID
	Purged  bool // a purge may be why some are missing
}

var errBatchTooLarge = problem.New(problem.TooLarge, "the answer would be larger than 32 MiB; ask for fewer ids or fields")

// EventsByID returns the events with the given ids, each once. It may use buf for the items.
func (r Reader) EventsByID(ctx context.Context, p *auth.Principal, log string, ids []uuid.UUID, projection event.Projection, buf []byte) (Batch, error) {
	grant, err := p.Gate(auth.Access{Log: log, Fields: projection.Fields})
	if err != nil {
		return Batch{}, err
	}
	ids = batchget.Distinct(ids)
	d := &delivery{
		to: p, projection: projection, maxBytes: batchget.MaxBytes - envelopeBytes - len(ids)*len(`"`+uuid.Nil.String()+`",`),
		json: buf[:0], ids: make([]uuid.UUID, 0, len(ids)),
	}
	purged, err := r.log(p, grant).Get(ctx, ids, grant.Pin.Filter(), projection.Fields, d.add)
	if err != nil {
		return Batch{}, err
	}
	if d.full {
		return Batch{}, errBatchTooLarge
	}
	var batch Batch
	found := d.ids
	for _, id := range ids {
		if len(found) > 0 && found[0] == id {
			found = found[1:]
		} else {
			batch.Missing = append(batch.Missing, id)
		}
	}
	batch.Purged = len(batch.Missing) > 0 && purged
	batch.Items, err = r.release(ctx, d)
	return batch, err
}
