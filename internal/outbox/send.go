package outbox

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	attemptTime   = 15 * time.Second
	maxRetryAfter = time.Hour
	maxAnswer     = 64 << 10 // of the headers, and of the body
)

// A courier has a client for each scheme, which connects only where [checkAddress] allows. It checks the
// address of the socket itself, and uses no proxy and follows no redirect, so nothing can lead it elsewhere.
type courier map[string]*http.Client

func newCourier(allow []netip.Prefix) courier {
	c := courier{}
	for _, scheme := range [...]string{"http", "https"} {
		dialer := &net.Dialer{Timeout: attemptTime, Control: func(_, address string, _ syscall.RawConn) error {
			target, _ := netip.ParseAddrPort(address) // what does not parse is refused
			return checkAddress(allow, scheme, target.Addr())
		}}
		c[scheme] = &http.Client{
			Timeout:       attemptTime,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				DialContext: dialer.DialContext, TLSHandshakeTimeout: attemptTime, MaxResponseHeaderBytes: maxAnswer, DisableCompression: true,
				MaxIdleConns: maxTurns * parallel, MaxIdleConnsPerHost: maxWebhooks * parallel, IdleConnTimeout: 30 * time.Second,
			},
		}
	}
	return c
}

// An answer is how an attempt went.
type answer struct {
	failure    string // empty on success; it holds nothing of the URL, nor any text of the receiver's
	down       bool   // the failure is the receiver's, and not about this event
	unwanted   bool   // the receiver wants no more
	retryAfter time.Duration
}

func (c courier) send(ctx context.Context, to target, id string, body []byte) answer {
	res, err := c.post(ctx, to, id, body)
	if err != nil {
		return answer{failure: explain(err), down: true}
	}
	defer res.Body.Close()
	_, _ = io.CopyN(io.Discard, res.Body, maxAnswer) // so that the connection can be used again
	if res.StatusCode/100 == 2 {
		return answer{}
	}
	refusals := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	a := answer{failure: fmt.Sprint("the receiver answered ", res.StatusCode), down: !slices.Contains(refusals, res.StatusCode)}
	if a.unwanted = res.StatusCode == http.StatusGone; res.StatusCode/100 == 3 {
		a.failure += ", and redirects are not followed"
	}
	if seconds, err := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 32); err == nil {
		a.retryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	} else if at, err := http.ParseTime(res.Header.Get("Retry-After")); err == nil {
		a.retryAfter = min(time.Until(at), maxRetryAfter)
	}
	return a
}

func (c courier) post(ctx context.Context, to target, id string, body []byte) (*http.Response, error) {
	signer, err := standardwebhooks.NewWebhook(to.Secret)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "auditapi")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	req.Header["Idempotency-Key"] = nil // is not sent, but lets the transport try again if an idle connection has been closed
	return c[req.URL.Scheme].Do(req)
}

// explain says what kind of failure err is, whose own text has the URL in it.
func explain(err error) string {
	for _, known := range [...]error{errNotPublic, errPlainText, syscall.ECONNREFUSED, http.ErrSchemeMismatch} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host's name could not be resolved"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the receiver's TLS certificate is not trusted"
	}
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return fmt.Sprint("no answer within ", attemptTime)
	}
	return "the connection failed before an answer came"
}
