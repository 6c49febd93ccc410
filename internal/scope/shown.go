package scope

import (
	"maps"
	"net/url"

	"github.com/auditapi/auditapi/internal/event"
)

// Redacted returns the parameters that r was parsed from, with its times resolved and no restricted value. It is
// for what is stored in clear, from which no erasure could take even a hash.
func (r *Request) Redacted(given url.Values) url.Values {
	return r.shown(given, func(string) string { return "(restricted)" })
}

// Hashed is [Request.Redacted] with a keyed hash in place of each restricted value.
func (r *Request) Hashed(given url.Values, hash func([]byte) []byte) url.Values {
	return r.shown(given, func(value string) string { return "hash:" + string(hash(event.Escape(value))) })
}

func (r *Request) shown(given url.Values, hide func(value string) string) url.Values {
	params := url.Values{}
	maps.Copy(params, given)
	for name, at := range map[string]event.Micros{"from": r.From, "to": r.To, "idle_since": r.FlowFilter.IdleSince} {
		if params.Has(name) {
			params.Set(name, at.String())
		}
	}
	r.Filter.Hide(params, hide)
	return params
}
