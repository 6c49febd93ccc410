package gets

import (
	"context"
	"iter"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

var (
	ctx context.Context
	c   *client.Client
	ids []uuid.UUID
)

func show(...any) {}

func value() {
	for _, id := range ids {
		show(c.Event(ctx, id)) // want `Client.Event gets one event each time round the loop, .*: collect the ids and call Client.BatchGet once`
	}
}

func index() {
	for i := range ids {
		show(c.Event(ctx, ids[i], client.WithFields("context"))) // want `BatchGet`
	}
}

func counter() {
	for i := 0; i < len(ids); i++ {
		show(c.Event(ctx, ids[i])) // want `BatchGet`
	}
}

func mapKey(set map[uuid.UUID]bool) {
	for id := range set {
		show(c.Event(ctx, id)) // want `BatchGet`
	}
}

func iterator(ids iter.Seq[uuid.UUID]) {
	for id := range ids {
		show(c.Event(ctx, id)) // want `BatchGet`
	}
}

func field(all client.Complete[client.Event]) {
	for _, e := range all.Items() {
		if e.Outcome == "failure" {
			show(c.Event(ctx, e.ID)) // want `BatchGet`
		}
	}
}

func parsed(args []string) error {
	for _, arg := range args {
		id, err := uuid.Parse(arg)
		if err != nil {
			return err
		}
		show(c.Event(ctx, id)) // want `BatchGet`
	}
	return nil
}

func inGroup(g *errgroup.Group) {
	for _, id := range ids {
		g.Go(func() error {
			_, err := c.Event(ctx, id) // want `BatchGet`
			return err
		})
	}
}

func inGoroutine() {
	for _, id := range ids {
		go func(id uuid.UUID) { show(c.Event(ctx, id)) }(id) // want `BatchGet`
	}
}

func withRetries() {
	for _, id := range ids {
		for range 3 {
			if _, err := c.Event(ctx, id); err == nil { // want `BatchGet`
				break
			}
		}
	}
}

type service struct{ audit *client.Client }

func (s service) details(e client.Event) { s.get(e.ID) }
func (s service) get(id uuid.UUID)       { show(s.audit.Event(ctx, id)) }

func (s service) throughMethods(events []client.Event) {
	for _, e := range events {
		s.details(e) // want `service.details gets one event each time`
	}
}

func helperElsewhere(args []string) {
	for _, arg := range args {
		show(lib.Describe(ctx, c, arg)) // want `lib.Describe gets one event each time`
	}
}

type getter interface {
	Event(context.Context, uuid.UUID, ...client.ReadOption) (client.Event, error)
}

func throughInterface(g getter) {
	for _, id := range ids {
		show(g.Event(ctx, id)) // want `getter.Event gets one event each time`
	}
}

func inEach(read client.CompletenessRead[client.Event]) error {
	_, err := read.Each(ctx, func(e client.Event) error { // want `the callback of CompletenessRead.Each gets one event for each item, .*: ask for the fields with WithFields`
		full, err := c.Event(ctx, e.ID)
		show(full)
		return err
	})
	return err
}

func callbackElsewhere(read client.CompletenessRead[client.Event]) error {
	_, err := read.EachParallel(ctx, 4, lib.Print) // want `for each item`
	return err
}
