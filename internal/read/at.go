package read

import (
	"context"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
)

// EventsAt calls take with the event at each of seqs, which must be distinct, until take returns false. A seq that it
// skips has been purged. p must be an administrator without a pin. The caller must discard whatever it built from the
// events unless EventsAt succeeds.
func (r Reader) EventsAt(ctx context.Context, p *auth.Principal, log string, seqs []int64, projection event.Projection, take func(*event.Event) bool) error {
	if err := p.Administer("reading events by seq"); err != nil {
		return err
	}
	grant, err := p.Gate(auth.Access{Log: log, Fields: projection.Fields})
	if err != nil {
		return err
	}
	d := &delivery{to: p, projection: projection}
	err = r.log(p, grant).At(ctx, seqs, projection.Fields, func(e *event.Event) bool {
		taken := take(e)
		if taken {
			d.ids = append(d.ids, e.ID)
		}
		return taken
	})
	if err == nil {
		_, err = r.release(ctx, d)
	}
	return err
}
