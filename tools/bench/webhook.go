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

// A delivery is a webhook of some format, with its default batch.
type delivery struct {
	name, format string
	share        int    // the log has one in so many of the events that an ingest stores
	mark         string // a body has it once for each event
}

var deliveries = []delivery{
	{"deliver/webhook", "standard", 4, `"type":"audit.event"`},
	{"deliver/stream", "ndjson", 1, "\n"},
	{"deliver/otlp", "otlp", 1, `"severityNumber":`},
}

// runDelivery times one webhook that starts behind a log of fresh events, from its creation until the server has
// every delivery on record. Each request is signed, and goes to a receiver in this process.
func (b *bench) runDelivery(ctx context.Context, d delivery) {
	fig := b.report.figure(d.name, unitEvents)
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
		stored, err := b.fill(ctx, ours, b.profile.after(0, b.ingestCount/d.share))
		if err == nil {
			fig.Values[nameOurs], err = ours.deliveryRate(ctx, d, int(stored))
		}
		return err
	})
}

func (a *auditapi) deliveryRate(ctx context.Context, d delivery, stored int) (float64, error) {
	var mu sync.Mutex
	received := map[string]int{} // events, by message
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := make([]byte, r.ContentLength)
		_, err := io.ReadFull(r.Body, body)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			received[r.Header.Get("Webhook-Id")] = bytes.Count(body, []byte(d.mark))
		}
	}))
	defer receiver.Close()

	start := time.Now()
	hook, err := a.webhook(ctx, http.MethodPost, "", fmt.Appendf(nil, `{"url": %q, "format": %q, "after_seq": 0}`, receiver.URL, d.format))
	for err == nil && hook.Deliveries.Delivered < stored {
		time.Sleep(20 * time.Millisecond)
		hook, err = a.webhook(ctx, http.MethodGet, "/"+hook.ID, nil)
	}
	elapsed := time.Since(start)
	mu.Lock()
	defer mu.Unlock()
	got := 0
	for _, events := range received {
		got += events
	}
	if err == nil && got != stored {
		err = fmt.Errorf("the receiver got %d events of %d", got, stored)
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

// streamsWell holds a stream to the lesser of its two goals.
func streamsWell(r *report, f *figure) float64 {
	ratio := ours(f) / 100_000
	if share := 2 * shareOf(inBatches)(r, f); share > ratio {
		return share
	}
	return ratio
}
