// Package client reads and writes audit events through an auditapi server.
//
// A read is whole or it is an error. [Client.Events] returns a
// [CompletenessRead], and every way to finish one passes the same tripwire:
// all pages must name one snapshot and one total, keys must rise strictly, and
// the items must number exactly that total. Only such a read makes a
// [Complete], so a function that takes a Complete cannot be handed a [Page].
//
// A write is stored once. Every event has its id before its first try, so
// [Client.Append] and the batching [Writer] can resend whatever was not
// acknowledged.
package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Client speaks to one server with one key. It is safe for concurrent use.
type Client struct {
	base        string
	key         string
	siteToken   string
	http        http.Client
	retryBudget time.Duration
}

// Option configures a [Client].
type Option func(*Client)

// WithHTTPClient sends requests through hc, with its transport and timeout.
// The default gives a connection 3 seconds and each try 5 minutes. Redirects
// are never followed.
func WithHTTPClient(hc *http.Client) Option {
	return func(c *Client) { c.http = *hc }
}

// WithRetryBudget sets how long after its first failure a request may still be
// tried again. The default is 5 seconds, and 0 turns retries off. Each page of
// a walk has a budget of its own.
func WithRetryBudget(d time.Duration) Option {
	return func(c *Client) { c.retryBudget = d }
}

// transport is shared, so that a short-lived Client leaves no connections of
// its own behind.
var transport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
	TLSHandshakeTimeout: 10 * time.Second,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 64,
	IdleConnTimeout:     time.Minute,
}

// New returns a client for the server at serverURL, such as
// "https://audit.example.com". It makes no request.
func New(serverURL, key string, options ...Option) (*Client, error) {
	// Neither argument is quoted in an error: they may have been swapped.
	u, err := url.Parse(serverURL)
	switch {
	case err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "":
		return nil, errors.New("the server's URL must look like http://host:port or https://host")
	case u.User != nil || strings.ContainsAny(serverURL, "?#"):
		return nil, errors.New("the server's URL must have no user, query or fragment")
	case key == "":
		return nil, errors.New("the key is empty")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("the key holds a space, a line break or another character that no key has")
	}
	c := &Client{
		base:        strings.TrimRight(u.String(), "/"),
		key:         key,
		http:        http.Client{Transport: transport, Timeout: 5 * time.Minute},
		retryBudget: 5 * time.Second,
	}
	for _, option := range options {
		option(c)
	}
	if c.retryBudget < 0 {
		return nil, fmt.Errorf("the retry budget %v is negative", c.retryBudget)
	}
	// A redirect can turn a POST into a GET, and take the key elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// String names the server, so that printing a Client does not print its key.
func (c *Client) String() string { return "auditapi at " + c.base }

// URL returns the address of the server.
func (c *Client) URL() string { return c.base }
