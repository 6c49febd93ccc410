package read

import (
	"context"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
)

// Exhibit returns an event in the form that an inclusion proof needs. Its restricted values always go into the hash,
// but are returned only if withRestricted is set.
func (r Reader) Exhibit(ctx context.Context, p *auth.Principal, log string, id uuid.UUID, withRestricted bool) (x proof.Exhibit, err error) {
	d := &delivery{to: p, projection: event.Projection{Fields: event.Standard}, ids: []uuid.UUID{id}}
	if withRestricted {
		d.projection.Fields = event.All
	}
	grant, err := p.Gate(auth.Access{Log: log, Fields: d.projection.Fields})
	if err != nil {
		return x, err
	}
	_, err = r.log(p, grant).Get(ctx, d.ids, grant.Pin.Filter(), event.All, func(e *event.Event) bool {
		x = proof.NewExhibit(e, withRestricted)
		return false
	})
	if err == nil && x.Event == nil {
		err = problem.New(problem.NotFound, "this key can see no event with id %v", id)
	}
	if err == nil {
		_, err = r.release(ctx, d)
	}
	if err != nil {
		return proof.Exhibit{}, err
	}
	return x, nil
}
