package web

import (
	"net/url"
	"strings"
	"time"
)

// Link returns the address of the overview on the server at base. With a key, it opens signed in.
func Link(base, key string) string {
	return link(base, key, url.Values{})
}

// RangeLink is [Link] for the events whose timestamps run from first to last, both included.
func RangeLink(base, key string, first, last time.Time) string {
	return link(base, key, url.Values{
		"from": {first.UTC().Truncate(time.Second).Format(time.RFC3339)},
		"to":   {last.UTC().Truncate(time.Second).Add(time.Second).Format(time.RFC3339)},
	})
}

func link(base, key string, query url.Values) string {
	if key != "" {
		query.Set("key", key)
	}
	// A colon is legal in a fragment, and keeps the times readable.
	fragment := strings.ReplaceAll(query.Encode(), "%3A", ":")
	return strings.TrimSuffix(strings.TrimRight(base, "/")+"/#/?"+fragment, "#/?")
}

// Path returns the address of one of a tenant's screens, such as "events", without the server's.
func Path(tenant, screen, query string) string {
	return "/?tenant=" + url.QueryEscape(tenant) + "#/" + screen + "?" + query
}
