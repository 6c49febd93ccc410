package alert

import (
	"context"
	"errors"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
	"github.com/auditapi/auditapi/internal/window"
)

// A source counts the retained events of a tallying.
type source struct {
	*round
	tallying
	purged bool // some count may lack events
}

// between returns a read of the events after one seq and up to another.
func (s *source) between(ctx context.Context, after, through int64) window.Read {
	return func(during window.Span, width event.Micros, wanted func([]byte) bool) (window.Timelines, error) {
		timelines := window.Timelines{}
		if after >= through {
			return timelines, nil
		}
		sc := &scope.Scope{From: during.From, To: during.To, AfterSeq: after, Filter: s.filters, RetainedOnly: true}
		page, err := s.log.Ask(ctx, sc, store.Snapshot{AsOf: through}, func(log *query.Log, sel query.Selection) (err error) {
			timelines, err = log.Timelines(ctx, sel, s.grouping, width, wanted)
			return err
		})
		s.purged = s.purged || page.Purged
		return timelines, err
	}
}

// stillHas reports whether the log is sure to be what it was at a snapshot: no purge and no restore has come since.
func (r *round) stillHas(ctx context.Context, asOf int64, fingerprint keyset.Fingerprint) bool {
	if _, known := r.fingerprints[asOf]; !known {
		page, err := r.log.Pin(ctx, store.Snapshot{AsOf: asOf})
		if err != nil {
			return false
		}
		r.fingerprints[asOf] = page.Fingerprint
	}
	return r.fingerprints[asOf] == fingerprint
}

// lasting reports whether an error lies in an alert or its log, so that trying the round again would not help.
func lasting(err error) bool {
	code := problem.CodeOf(err)
	return errors.Is(err, tree.ErrTampered) || code == problem.IncompleteRead || code == problem.TooLarge || code == problem.InvalidParameter
}
