package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
)

const webhooksPath = "/v1/webhooks"

// WebhookOptions say what a webhook's requests have. A zero member is the default or, in an edit, stays as it is.
type WebhookOptions struct {
	// Fields are as for [WithFields]. Restricted ones need a key with restricted.
	Fields []string `json:"fields,omitzero"`
	// Format is "standard", "ndjson", "splunk", "datadog" or "otlp".
	Format string `json:"format,omitzero"`
	// Batch is the most events in a request.
	Batch int `json:"batch,omitzero"`
	// Headers are stored encrypted, and never shown.
	Headers map[string]string `json:"headers,omitzero"`
}

// NewWebhook asks for a webhook.
type NewWebhook struct {
	URL string
	// Scope may have a log and filters, none of them on a restricted field.
	Scope Scope
	// AfterSeq is where in the log it starts: 0 for the whole log, or nil for new events only.
	AfterSeq *int64
	WebhookOptions
}

// WebhookEdit replaces those parts of a webhook that are not zero in it. A new URL drops the headers, unless they are given again.
type WebhookEdit struct {
	URL string
	// Scope may have only filters.
	Scope *Scope
	WebhookOptions
}

// Webhook posts each event of a scope to a URL, at least once.
type Webhook struct {
	Endpoint
	// Origin is the URL's scheme, host and port.
	Origin string `json:"origin"`
	// Secret signs its requests. Only the answer that makes the secret has it.
	Secret string `json:"secret,omitzero"`
	// OldSecretExpiresAt is set while the secret before it signs too.
	OldSecretExpiresAt time.Time  `json:"old_secret_expires_at,omitzero"`
	Log                Log        `json:"log"`
	Scope              url.Values `json:"scope"`
	Fields             []string   `json:"fields,omitzero"`
	Format             string     `json:"format"`
	Batch              int        `json:"batch"`
	HeaderNames        []string   `json:"header_names,omitzero"`
	// AfterSeq is how far it has followed the log, and Behind how many events come after that, in scope or not.
	AfterSeq int64 `json:"after_seq"`
	Behind   int64 `json:"behind"`
	// Missed is how many events were purged before it reached them.
	Missed int64 `json:"missed"`
	// CreatedBy is the key that made it, or last edited or resumed it. It stops at ExpiresAt, if that key does.
	CreatedBy string    `json:"created_by,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

type webhookBody struct {
	URL      string     `json:"url,omitzero"`
	Log      Log        `json:"log,omitzero"`
	Scope    url.Values `json:"scope,omitzero"`
	AfterSeq *int64     `json:"after_seq,omitzero"`
	WebhookOptions
}

func webhookPath(id uuid.UUID) string { return webhooksPath + "/" + id.String() }

// CreateWebhook makes a webhook, and returns it with its secret. It needs a key with admin and read, and no pin.
//
// A second try could make a second webhook, so only a 429 is retried: after [ErrUnavailable] or ctx's error,
// [Client.Webhooks] tells whether it was made.
func (c *Client) CreateWebhook(ctx context.Context, w NewWebhook) (Webhook, error) {
	scope, err := w.Scope.query()
	if err != nil {
		return Webhook{}, err
	}
	scope.Del("log")
	return askFor[Webhook](ctx, c, request{path: webhooksPath, atMostOnce: true}, webhookBody{w.URL, w.Scope.Log, scope, w.AfterSeq, w.WebhookOptions})
}

// Webhook returns a webhook as it is now.
func (c *Client) Webhook(ctx context.Context, id uuid.UUID) (Webhook, error) {
	return ask[Webhook](ctx, c, webhookPath(id), nil, nil)
}

// Webhooks returns a read of every webhook, oldest first. Each is as it was when its page was read.
func (c *Client) Webhooks() CompletenessRead[Webhook] {
	return resources(c, webhooksPath, func(w Webhook) int64 { return w.Seq })
}

// EditWebhook changes a webhook, which keeps its place in the log. From then on it stops when the client's key expires.
func (c *Client) EditWebhook(ctx context.Context, id uuid.UUID, edit WebhookEdit) (w Webhook, err error) {
	body := webhookBody{URL: edit.URL, WebhookOptions: edit.WebhookOptions}
	if edit.Scope != nil {
		if body.Scope, err = edit.Scope.query(); err != nil {
			return w, err
		}
	}
	return askFor[Webhook](ctx, c, request{method: http.MethodPatch, path: webhookPath(id)}, body)
}

// PauseWebhook has a webhook's events wait in the log.
func (c *Client) PauseWebhook(ctx context.Context, id uuid.UUID) (Webhook, error) {
	return ask[Webhook](ctx, c, webhookPath(id)+":pause", nil, struct{}{})
}

// ResumeWebhook has one that is paused or disabled go on. From then on it stops when the client's key expires.
func (c *Client) ResumeWebhook(ctx context.Context, id uuid.UUID) (Webhook, error) {
	return ask[Webhook](ctx, c, webhookPath(id)+":resume", nil, struct{}{})
}

// RotateWebhookSecret returns a webhook with a new secret. The old one signs too for the overlap. Only a 429 is
// retried, since a second try would end that overlap at once.
func (c *Client) RotateWebhookSecret(ctx context.Context, id uuid.UUID, overlap time.Duration) (Webhook, error) {
	return askFor[Webhook](ctx, c, request{path: webhookPath(id) + ":rotateSecret", atMostOnce: true}, map[string]string{"overlap": overlap.String()})
}

// DeleteWebhook removes a webhook and its deliveries, and returns how it stood.
func (c *Client) DeleteWebhook(ctx context.Context, id uuid.UUID) (Webhook, error) {
	return askFor[Webhook](ctx, c, request{method: http.MethodDelete, path: webhookPath(id), atMostOnce: true}, nil)
}

// WebhookDeliveries returns those of a webhook.
func (c *Client) WebhookDeliveries(id uuid.UUID) Deliveries {
	return Deliveries{c, webhookPath(id) + "/deliveries"}
}
