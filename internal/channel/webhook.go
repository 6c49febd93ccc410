package channel

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// A Target is where a webhook's requests go, and what they prove themselves with. All of it is secret.
type Target struct {
	URL     string
	Secret  string
	Headers map[string]string `json:",omitempty"`

	// OldSecret signs too, until OldSecretEnds.
	OldSecret     string    `json:",omitempty"`
	OldSecretEnds time.Time `json:",omitzero"`
}

const (
	maxHeaders     = 20
	maxHeaderBytes = 8 << 10
)

var (
	headerName  = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]{1,100}$")
	headerValue = regexp.MustCompile(`^[!-~]([ -~]*[!-~])?$`)

	// ownHeaders frame a request or sign it.
	ownHeaders = []string{
		"Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Expect", "Host", "Keep-Alive", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Webhook-Id", "Webhook-Signature", "Webhook-Timestamp",
	}
)

// CheckHeaders fails unless each can be sent as it is. Its errors hold no value, nor a name that may be one.
func CheckHeaders(headers map[string]string) error {
	if len(headers) > maxHeaders {
		return fmt.Errorf("there may be %d at most", maxHeaders)
	}
	seen := map[string]bool{}
	for given, value := range headers {
		name := http.CanonicalHeaderKey(given)
		switch {
		case !headerName.MatchString(name):
			return fmt.Errorf("a name must match %v", headerName)
		case slices.Contains(ownHeaders, name):
			return fmt.Errorf("%s is the server's to set", name)
		case seen[name]:
			return fmt.Errorf("%s is given twice", name)
		case len(value) > maxHeaderBytes || !headerValue.MatchString(value):
			return fmt.Errorf("the value of %s must be 1 to %d printable ASCII characters, with no space at either end", name, maxHeaderBytes)
		}
		seen[name] = true
	}
	return nil
}

// A Client posts to webhooks, and connects only where [checkAddress] allows. It checks the address of the socket
// itself, and uses no proxy and follows no redirect, so nothing can lead it elsewhere.
type Client map[string]*http.Client // by scheme

// NewClient returns a client that may reach the ranges in allow, as well as the public internet.
func NewClient(allow []netip.Prefix) Client {
	c := Client{}
	for _, scheme := range [...]string{"http", "https"} {
		dialer := &net.Dialer{Timeout: attemptTime, Control: func(_, address string, _ syscall.RawConn) error {
			target, _ := netip.ParseAddrPort(address) // what does not parse is refused
			return checkAddress(allow, scheme, target.Addr())
		}}
		c[scheme] = &http.Client{
			Timeout: attemptTime, CheckRedirect: noRedirects,
			Transport: &http.Transport{
				DialContext: dialer.DialContext, TLSHandshakeTimeout: attemptTime, MaxResponseHeaderBytes: maxAnswer, DisableCompression: true,
				MaxIdleConns: 1024, MaxIdleConnsPerHost: 256, IdleConnTimeout: 30 * time.Second,
			},
		}
	}
	return c
}

// post sends a message that has an id, signed as Standard Webhooks specifies.
func (c Client) post(ctx context.Context, to Target, id, contentType string, body []byte) answer {
	now := time.Now()
	signatures, err := to.sign(id, now, body)
	req, err2 := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil || err2 != nil {
		return answer{Result: Result{Failure: "the URL or the secret is not valid", Down: true}}
	}
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("User-Agent", "auditapi")
	req.Header["Idempotency-Key"] = nil // is not sent, but lets the transport try again if an idle connection has been closed
	for name, value := range to.Headers {
		req.Header.Set(name, value)
	}
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signatures)
	return ask(c[req.URL.Scheme], req, "the receiver")
}

// sign returns a signature by each secret that is in force.
func (to Target) sign(id string, now time.Time, body []byte) (string, error) {
	secrets := []string{to.Secret}
	if now.Before(to.OldSecretEnds) {
		secrets = append(secrets, to.OldSecret)
	}
	signatures := make([]string, len(secrets))
	for i, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err == nil {
			signatures[i], err = signer.Sign(id, now, body)
		}
		if err != nil {
			return "", err
		}
	}
	return strings.Join(signatures, " "), nil
}
