// Package outbox delivers, at least once, events to webhooks and notices to destinations. Both are endpoints.
//
// An endpoint is a cursor into a backlog: a log, or the notices that wait for it. The transaction that moves the cursor
// also queues deliveries for what it passes, and records any events that a purge took first. A delivery leaves the queue only
// when the receiver has acknowledged it, or with a record in the system log. So nothing is skipped in silence,
// and a sender that dies costs repeats and nothing else.
//
// The cursor moves only as fast as the receiver takes things, so a dead one costs a bounded number of
// deliveries. Each endpoint is leased and served on its own, so it keeps no other waiting.
package outbox

import (
	"cmp"
	"log/slog"
	"net/netip"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	Auth  *auth.Service

	Log *slog.Logger
	Config
}

// Config is what an operator can set.
type Config struct {
	Allow  []netip.Prefix  // where receivers may be besides the public internet, and may do without TLS
	Delays []time.Duration // after each failed attempt; a delivery that outlasts them is parked
	Keep   time.Duration   // how long a finished delivery stays listed

	PublicURL string          // where people reach the server, with no slash at the end
	Mailer    *channel.Mailer // nil without email
	Twilio    *channel.Twilio // nil without SMS
}

// DefaultDelays are those that Standard Webhooks suggests: ten attempts in a little over three days.
var DefaultDelays = []time.Duration{
	5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// DefaultKeep is the default of [Config.Keep].
const DefaultKeep = 7 * 24 * time.Hour

// The bounds on what is stored.
const (
	maxWebhooks = 32     // of a tenant
	maxOpen     = 10_000 // pending and parked deliveries of an endpoint, at which its cursor stops
	maxFinished = 10_000 // other deliveries of an endpoint that survive a clearing
)

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	config := s.Config
	if config.Keep = cmp.Or(config.Keep, DefaultKeep); len(config.Delays) == 0 {
		config.Delays = DefaultDelays
	}
	return []work.Job{{Name: "webhooks", Every: pollEvery, Step: newDispatcher(s, config).step}}
}
