package gets

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

func once() { show(c.Event(ctx, ids[0])) }

func batch() {
	for chunk := range slices.Chunk(ids, 100) {
		show(c.BatchGet(ctx, chunk))
	}
}

func retries(id uuid.UUID) {
	for try := range 3 {
		e, err := c.Event(ctx, id)
		show(try, e, err)
	}
}

func firstMatch(events []client.Event) (client.Event, error) {
	for _, e := range events {
		if e.Outcome == "failure" {
			return c.Event(ctx, e.ID)
		}
	}
	return client.Event{}, client.ErrNotFound
}

func firstOnly(set map[uuid.UUID]bool) {
	for id := range set {
		show(c.Event(ctx, id))
		break
	}
}

func afterTheLoop(events []client.Event) {
	var worst uuid.UUID
	for _, e := range events {
		worst = e.ID
	}
	show(c.Event(ctx, worst))
}

func asTheyArrive(requests <-chan uuid.UUID) {
	for id := range requests {
		show(c.Event(ctx, id))
	}
}

func oneOfEachTenant(probes map[*client.Client]uuid.UUID) {
	for tenant, id := range probes {
		show(tenant.Event(ctx, id))
		show(lib.Describe(ctx, tenant, id.String()))
	}
}

func sameEventInEachLog(id uuid.UUID) {
	for _, log := range []client.Log{client.LogEvents, client.LogSystem} {
		show(c.Event(ctx, id, client.WithLog(log)))
	}
}

func followsParents(id uuid.UUID) {
	for depth := 0; depth < 10; depth++ {
		e, _ := c.Event(ctx, id)
		id = uuid.MustParse(e.Metadata["parent"])
	}
}

func labelled(label string, id uuid.UUID) {
	e, _ := c.Event(ctx, id)
	show(label, e)
}

func otherArgumentVaries(labels []string) {
	for _, label := range labels {
		labelled(label, ids[0])
	}
}

func routes(mux *http.ServeMux, pinned map[string]uuid.UUID) {
	for path, id := range pinned {
		mux.HandleFunc(path, func(_ http.ResponseWriter, r *http.Request) { show(c.Event(r.Context(), id)) })
	}
}

func searchInRead() error {
	_, err := c.Events(client.Scope{}).Each(ctx, func(e client.Event) error {
		if e.Outcome != "failure" {
			return nil
		}
		show(c.Event(ctx, e.ID))
		return errFound
	})
	return err
}

var errFound = errors.New("found")

func sameEventForEachItem(id uuid.UUID) error {
	_, err := c.Events(client.Scope{}).Each(ctx, func(client.Event) error {
		show(c.Event(ctx, id))
		return nil
	})
	return err
}

func tableOfCases(t *testing.T) {
	for _, id := range ids {
		t.Log(c.Event(ctx, id))
	}
}

type calendar struct{}

func (calendar) Event(context.Context, uuid.UUID) (string, error) { return "", nil }

func namesake(cal calendar) {
	for _, id := range ids {
		show(cal.Event(ctx, id))
	}
}
