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

// webhook takes one through every call. Its receiver is a route that the server lacks, so its deliveries stay pending.
func (g goCall) webhook(ctx context.Context) (any, error) {
	w, err := g.api.CreateWebhook(ctx, client.NewWebhook{
		URL: g.URL + "/v1/nowhere", Scope: g.scope.Scope, AfterSeq: new(int64(0)),
		WebhookOptions: client.WebhookOptions{Format: "splunk", Headers: map[string]string{"A": "b"}},
	})
	for ; err == nil && w.LastError == ""; time.Sleep(20 * time.Millisecond) {
		w, err = g.api.Webhook(ctx, w.ID)
	}
	if err != nil {
		return nil, err
	}
	step := func(answer any, failure error) any {
		err = errors.Join(err, failure)
		return answer
	}
	paused, deliveries := step(g.api.PauseWebhook(ctx, w.ID)), g.api.WebhookDeliveries(w.ID)
	pending, _ := step(deliveries.All(ctx, client.DeliveryPending)).([]client.Delivery)
	if err != nil {
		return nil, err
	}
	steps := []any{paused, step(deliveries.Discard(ctx, pending[0].Seq)), step(deliveries.Retry(ctx, pending[0].Seq)), step(g.api.ResumeWebhook(ctx, w.ID))}
	parked := []any{step(deliveries.RetryParked(ctx)), step(deliveries.DiscardParked(ctx))}
	step(g.api.EditWebhook(ctx, w.ID, client.WebhookEdit{Scope: &client.Scope{}, WebhookOptions: client.WebhookOptions{Batch: 7}}))
	rotated, _ := step(g.api.RotateWebhookSecret(ctx, w.ID, time.Hour)).(client.Webhook)
	life := step(lifeOf(ctx, w.ID, g.api.Webhook, g.api.Webhooks(), g.api.DeleteWebhook))
	known, failure := g.api.Destinations().All(ctx)
	if err = errors.Join(err, failure); err != nil {
		return nil, err
	}
	return object{"life": life, "steps": steps, "parked": parked, "secret": rotated.Secret[:6], "destinations": len(known.Items())}, nil
}

type byID[T any] func(context.Context, uuid.UUID) (T, error)

// lifeOf gets a resource, lists all of its kind, and deletes it.
func lifeOf[T any](ctx context.Context, id uuid.UUID, get byID[T], list client.CompletenessRead[T], remove byID[T]) (any, error) {
	all, err := list.All(ctx)
	if err != nil {
		return nil, err
	}
	got, err := get(ctx, id)
	deleted, deleteErr := remove(ctx, id)
	return object{"got": got, "listed": object{"items": all.Items()}, "deleted": deleted}, errors.Join(err, deleteErr)
}
