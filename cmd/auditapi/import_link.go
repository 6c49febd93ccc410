package main

import (
	"context"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/web"
)

// A timeRange is the first and last timestamp of the events that it has seen.
type timeRange struct {
	first, last event.Micros
	any         bool
}

func (r *timeRange) see(eventJSON []byte) {
	switch at, err := event.ParseTime([]byte(gjson.GetBytes(eventJSON, "timestamp").Str)); {
	case err != nil: // the server will refuse it
	case r.any:
		r.first, r.last = min(r.first, at), max(r.last, at)
	default:
		*r = timeRange{at, at, true}
	}
}

// link returns the address of the web page for the range. It signs in, for an hour, only on a terminal and with the
// data folder's key: other output tends to end in a shared log.
func (r *timeRange) link(ctx context.Context, c *client.Client, terminal bool) string {
	var token client.Token
	if terminal && envKey() == "" {
		token, _ = c.Token(ctx, url.Values{}, time.Hour) // without one, the page asks for a key
	}
	link := web.RangeLink(c.URL(), token.Token, r.first.Time(), r.last.Time())
	if token.Token == "" {
		link += "\n" + linkHint
	}
	return link
}
