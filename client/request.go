package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/batchget"
)

const (
	// maxAnswer bounds a response body, with room above the largest that a server gives.
	maxAnswer = batchget.MaxBytes + 1<<20

	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 5 * time.Second
)

// request is a call to the server.
type request struct {
	method string // by default GET, or POST if there is a body
	path   string
	query  url.Values
	header http.Header
	body   []byte
	// decode reads a success's body, which it must not keep. It runs once a try.
	decode func(body []byte) error
	// atMostOnce says that the call is not safe to repeat, unless the server has turned it away with a 429.
	atMostOnce bool
}

// do tries r until it succeeds, fails for good, or runs out of retry budget.
func (c *Client) do(ctx context.Context, r request) error {
	var deadline time.Time
	backoff := firstBackoff
	for tries := 1; ; tries++ {
		err := c.try(ctx, r)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		refused, answered := errors.AsType[*Error](err)
		if !errors.Is(err, ErrUnavailable) || r.atMostOnce && (!answered || refused.Status != http.StatusTooManyRequests) {
			return err
		}
		wait := backoff + rand.N(backoff/4)
		backoff = min(2*backoff, maxBackoff)
		if answered {
			wait = max(wait, refused.RetryAfter)
		}
		if tries == 1 {
			deadline = time.Now().Add(c.retryBudget)
		}
		if wait > time.Until(deadline) {
			if tries > 1 {
				err = fmt.Errorf("%w; gave up after %d tries", err, tries)
			}
			return err
		}
		if stopped := sleep(ctx, wait); stopped != nil {
			return fmt.Errorf("%w while waiting to try again: %w", stopped, err)
		}
	}
}

// ask returns the JSON that answers a GET or, unless body is nil, a POST of its JSON.
func ask[T any](ctx context.Context, c *Client, path string, query url.Values, body any) (T, error) {
	return askFor[T](ctx, c, request{path: path, query: query}, body)
}

// askFor is ask for any request that lacks only its body and its decode.
func askFor[T any](ctx context.Context, c *Client, r request, body any) (answer T, err error) {
	r.decode = func(text []byte) error {
		answer = *new(T)
		return json.Unmarshal(text, &answer, verbatim)
	}
	if body != nil {
		if r.body, err = json.Marshal(body); err != nil {
			return answer, invalid("%w", err)
		}
	}
	if err := c.do(ctx, r); err != nil {
		return *new(T), err
	}
	return answer, nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// try makes one attempt. Its error matches ErrUnavailable if another might succeed.
func (c *Client) try(ctx context.Context, r request) error {
	method, target := http.MethodGet, c.base+r.path
	if r.body != nil {
		method = http.MethodPost
	}
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, method), target, bytes.NewReader(r.body))
	if err != nil {
		return c.transportError(err)
	}
	maps.Copy(req.Header, r.header)
	req.Header.Set("Authorization", "Bearer "+c.key)
	if c.siteToken != "" {
		req.Header.Set("Auditapi-Site-Token", c.siteToken)
	}
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(req)
	if err != nil {
		return c.transportError(err)
	}
	defer response.Body.Close()

	buffer, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err = buffer.ReadFrom(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case response.StatusCode/100 != 2:
		return refusal(response, c.withoutKey(buffer.Bytes()))
	case err != nil:
		return c.transportError(fmt.Errorf("the answer was cut short: %w", err))
	case buffer.Len() > maxAnswer:
		return fmt.Errorf("%s: %w: it has more than %d bytes", c.base, ErrProtocol, maxAnswer)
	}
	switch err := r.decode(buffer.Bytes()); {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return c.transportError(errors.New("the answer was cut short"))
	case err != nil:
		return fmt.Errorf("%s: %w: %s", c.base, ErrProtocol, c.withoutKey([]byte(err.Error())))
	}
	return nil
}

// transportError leaves out the request's URL, whose filters may be personal data.
func (c *Client) transportError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if safe := string(c.withoutKey([]byte(err.Error()))); safe != err.Error() {
		err = errors.New(safe)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("connect to %s: %w", c.base, err)
	}
	return fmt.Errorf("%w at %s: %w", ErrUnavailable, c.base, err)
}

// withoutKey hides the key in text from a peer that may echo its request.
func (c *Client) withoutKey(text []byte) []byte {
	const shortestKey = 8 // anything shorter is a placeholder, and would match ordinary words
	if len(c.key) < shortestKey {
		return text
	}
	return bytes.ReplaceAll(text, []byte(c.key), []byte("[key]"))
}
