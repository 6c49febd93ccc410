package ledger

import (
	"net/url"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// records is what a tenant's system log says about its purges, erasures, policies and holds. It is given only records
// that have passed that log's audit, so none can be forged without the secret.
type records struct {
	swept   roaring64.Bitmap  // the ranges from which purges took events
	emptied roaring64.Bitmap  // the ranges from which a purge took every event
	erased  map[subject]int64 // the seq up to which each subject has been erased
	rules   Rules
	digest  string // of the rules, or "" if they have changed since it was made

	// These leave out the purges after number upTo.
	last   store.PurgeState
	purged tree.PurgeDigest
	upTo   int32
}

// A Purge is the system log's record of one purge. Its size does not depend on how many events were purged, or which.
type Purge struct {
	store.PurgeState `json:",inline"`
	Group            string `json:"activity_group,omitzero"`
	Keep             string `json:"keep"`
	tree.PurgeDigest `json:",inline"`
	First            int64  `json:"first_seq"`
	Last             int64  `json:"last_seq"`
	Rules            string `json:"rules"` // the [Rules.Digest] of the rules that it obeyed
}

// A subject is an actor or an entity. Its strings are escaped.
type subject struct {
	field   event.Field
	typ, id string
}

// An erasedEvent has the parts of an event that are needed to find the record of its erasure.
type erasedEvent struct {
	seq      int64
	subjects []subject
}

func erasedEventOf(e *event.Event) erasedEvent {
	x := erasedEvent{seq: e.Seq}
	if id := e.Values[event.ActorID]; id != nil {
		x.subjects = append(x.subjects, subject{field: event.ActorID, id: string(id)})
	}
	if id := e.Values[event.EntityID]; id != nil {
		x.subjects = append(x.subjects, subject{event.EntityID, string(e.Values[event.EntityType]), string(id)})
	}
	return x
}

// add applies one record of the system log. It reports a purge whose rules differ from those on record. A record that
// cannot be parsed is ignored, and so explains nothing.
func (r *records) add(e *event.Event, report func(Finding)) {
	switch activity, details := string(e.Values[event.ActivityType]), e.Values[event.Context]; activity {
	case "events_purged":
		r.addPurge(details, report)
	case "erasure_requested":
		r.addErasure(details)
	case "retention_set", "retention_unset", "hold_placed", "hold_released":
		r.addRule(activity, string(e.Values[event.EntityID]), details)
	}
}

func (r *records) addPurge(details []byte, report func(Finding)) {
	var purge Purge
	if json.Unmarshal(details, &purge) != nil {
		return
	}
	r.swept.AddRange(uint64(purge.First), uint64(purge.Last+1))
	if purge.Events == purge.Last-purge.First+1 {
		r.emptied.AddRange(uint64(purge.First), uint64(purge.Last+1))
	}
	if purge.Number <= r.upTo {
		r.last = purge.PurgeState
		r.purged.Add(purge.PurgeDigest)
	}
	if r.digest == "" {
		r.digest = r.rules.Digest()
	}
	if purge.Rules != r.digest {
		report(Removed.at(purge.First, purge.Last,
			"a purge took events in this range while the policies or holds were not those that the system log records"))
	}
}

func (r *records) addErasure(details []byte) {
	var erasure struct {
		ActorID    *string `json:"actor_id"`
		EntityType string  `json:"entity_type"`
		EntityID   string  `json:"entity_id"`
		AsOf       int64   `json:"as_of"`
	}
	if json.Unmarshal(details, &erasure) != nil {
		return
	}
	of := subject{event.EntityID, string(event.Escape(erasure.EntityType)), string(event.Escape(erasure.EntityID))}
	if erasure.ActorID != nil {
		of = subject{field: event.ActorID, id: string(event.Escape(*erasure.ActorID))}
	}
	r.erased[of] = max(r.erased[of], erasure.AsOf)
}

func (r *records) addRule(activity, hold string, details []byte) {
	var rule struct {
		Group string     `json:"activity_group"`
		Keep  string     `json:"keep"`
		Scope url.Values `json:"scope"`
	}
	if json.Unmarshal(details, &rule) != nil {
		return
	}
	switch r.digest = ""; activity {
	case "retention_set":
		r.rules.Policies[rule.Group] = rule.Keep
	case "retention_unset":
		delete(r.rules.Policies, rule.Group)
	case "hold_placed":
		r.rules.Holds[hold] = rule.Scope
	case "hold_released":
		delete(r.rules.Holds, hold)
	}
}

func (r *records) hasErased(e erasedEvent) bool {
	return slices.ContainsFunc(e.subjects, func(s subject) bool { return e.seq <= r.erased[s] })
}

// unswept calls yield, in order, with the parts of a range that no recorded purge covers.
func (r *records) unswept(first, last int64, yield func(first, last int64)) {
	if first == last && r.swept.Contains(uint64(first)) { // which is far quicker than a rank
		return
	}
	switch listed := int64(r.swept.Rank(uint64(last)) - r.swept.Rank(uint64(first-1))); {
	case listed == 0:
		yield(first, last)
	case listed <= last-first:
		middle := first + (last-first)/2
		r.unswept(first, middle, yield)
		r.unswept(middle+1, last, yield)
	}
}
