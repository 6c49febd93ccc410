package conformance

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

func (g goCall) alert(ctx context.Context) (any, error) {
	made, err := g.api.CreateAlert(ctx, client.NewAlert{Name: "a", Scope: g.scope.Scope, Window: 10 * time.Minute, Above: new(int64(0))})
	if err != nil {
		return nil, err
	}
	return lifeOf(ctx, made.ID, g.api.Alert, g.api.Alerts(), g.api.DeleteAlert)
}

func (g goCall) schedule(ctx context.Context) (any, error) {
	extract := client.Extract{Resource: client.Resource(g.Resource), Scope: g.scope.Scope, Format: client.Format(g.Format), Options: g.scope.options()}
	made, err := g.api.CreateSchedule(ctx, client.NewSchedule{Every: "week", Grace: new(time.Duration(0)), Extract: extract})
	if err != nil {
		return nil, err
	}
	return lifeOf(ctx, made.ID, g.api.Schedule, g.api.Schedules(), g.api.DeleteSchedule)
}

type byID[T any] func(context.Context, uuid.UUID) (T, error)

// lifeOf gets a thing, lists all of its kind, and deletes it.
func lifeOf[T any](ctx context.Context, id uuid.UUID, get byID[T], list client.CompletenessRead[T], remove byID[T]) (any, error) {
	all, err := list.All(ctx)
	if err != nil {
		return nil, err
	}
	got, err := get(ctx, id)
	deleted, deleteErr := remove(ctx, id)
	return object{"got": got, "listed": object{"items": all.Items()}, "deleted": deleted}, errors.Join(err, deleteErr)
}
