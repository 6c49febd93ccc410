package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

const deliverWebhook = "deliver/webhook"

// runWebhook times one webhook that starts behind a log of fresh events, from its creation until the server has
// every delivery on record. Each event is one signed request, to a receiver in this process.
func (b *bench) runWebhook(ctx context.Context) {
	fig := b.report.figure(deliverWebhook, unitEvents)
	if b.ours == nil {
		return
	}
	b.attempt(ctx, fig, b.ours, func(ctx context.Context) error {
		blank, dispose, err := b.ours.empty(ctx)
		defer dispose()
		if err != nil {
			return err
		}
		ours, _ := blank.(*auditapi)
		stored, err := b.fill(ctx, ours, b.profile.after(0, b.ingestCount/4))
		if err == nil {
			fig.Values[nameOurs], err = ours.deliveryRate(ctx, int(stored))
		}
		return err
	})
}

func (a *auditapi) deliveryRate(ctx context.Context, stored int) (float64, error) {
	var mu sync.Mutex
	received := map[string]bool{}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.Copy(io.Discard, r.Body)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			received[r.Header.Get("Webhook-Id")] = true
		}
	}))
	defer receiver.Close()

	start := time.Now()
	hook, err := a.webhook(ctx, http.MethodPost, "", fmt.Appendf(nil, `{"url": %q, "after_seq": 0}`, receiver.URL))
	for err == nil && hook.Deliveries.Delivered < stored {
		time.Sleep(20 * time.Millisecond)
		hook, err = a.webhook(ctx, http.MethodGet, "/"+hook.ID, nil)
	}
	elapsed := time.Since(start)
	mu.Lock()
	defer mu.Unlock()
	if err == nil && len(received) != stored {
		err = fmt.Errorf("the receiver got %d events of %d", len(received), stored)
	}
	if err != nil {
		return 0, err
	}
	return float64(stored) / elapsed.Seconds(), nil
}

type webhook struct {
	ID         string `json:"id"`
	Deliveries struct {
		Delivered int `json:"delivered"`
	} `json:"deliveries"`
}

func (a *auditapi) webhook(ctx context.Context, method, path string, body []byte) (hook webhook, err error) {
	req, err := http.NewRequestWithContext(ctx, method, a.wire.base.String()+"/v1/webhooks"+path, bytes.NewReader(body))
	if err != nil {
		return hook, err
	}
	req.Header = a.header("application/json")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return hook, err
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		return hook, fmt.Errorf("%s %s: %s", method, req.URL.Path, res.Status)
	}
	err = json.UnmarshalRead(res.Body, &hook)
	return hook, err
}
