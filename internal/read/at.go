package read

import (
	"context"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
)

// EventsAt offers to take, until it returns false, each event that has one of some distinct seqs. One that it passes
// over has been purged. p must have no pin. Nothing made of the events may leave the server unless EventsAt succeeds.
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
