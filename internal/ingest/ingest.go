// Package ingest makes events ready for the store: it salts and hashes them.
// This is the part of a write that needs no lock, and so runs in parallel.
package ingest

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/duplicate"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/store"
)

// Prepare takes over events, and returns them as a batch.
func Prepare(key *keyring.TenantKey, events []event.Event) store.Batch {
	batch := store.Batch{Events: events, Digests: make([]proof.Hash, len(events)), Key: key}
	batch.Same = func(a, b *event.Event) bool {
		likeness := duplicate.Compare(a, b)
		return likeness == duplicate.Equal || likeness == duplicate.Match
	}
	event.Salt(events)
	var digester proof.Digester
	for i := range events {
		batch.Digests[i] = digester.Digest(&events[i])
		events[i].Session = Session(key, &events[i])
	}
	return batch
}

// Session returns the keyed hash of the session of an event, or nil if it has none.
func Session(key *keyring.TenantKey, e *event.Event) []byte {
	if id := sessionID(e); id != "" {
		return key.Blind(event.Escape(id))
	}
	return nil
}

// sessionID returns the text of a string or a number at actor.context.session_id, or "".
func sessionID(e *event.Event) string {
	if e.Values[event.ActorContext] == nil {
		return ""
	}
	id := gjson.GetBytes(e.Values[event.ActorContext], "session_id")
	if id.Type == gjson.Number {
		return id.Raw
	}
	return id.Str
}

// A Record is an entry in a tenant's system log. Only Raw may depend on a restricted value.
type Record struct {
	Activity string    `json:"activity_type"`
	Actor    Party     `json:"actor"`
	Entity   *Resource `json:"entity,omitzero"`
	Context  any       `json:"context,omitzero"`
	Raw      any       `json:"raw,omitzero"`
}

// A Party is who did something.
type Party struct {
	Type string `json:"actor_type"`
	ID   string `json:"id,omitzero"`

	Subject string `json:"-"` // whom a key's token was made for, which a record has as metadata.subject
}

// Name returns how a list says that p made something: the id of a key, or else its type and any id after a colon.
func (p Party) Name() string {
	switch {
	case p.Type == "key":
		return p.ID
	case p.ID == "":
		return p.Type
	}
	return p.Type + ":" + p.ID
}

// A Resource is what a record is about.
type Resource struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

// System returns a batch with one event, which says that r happened just now.
func System(key *keyring.TenantKey, r Record) (store.Batch, error) {
	type metadata struct {
		Subject string `json:"subject"`
	}
	text, err := json.Marshal(struct {
		Record
		Timestamp time.Time `json:"timestamp"`
		Outcome   string    `json:"outcome"`
		Metadata  metadata  `json:"metadata,omitzero"`
	}{r, time.Now(), "success", metadata{r.Actor.Subject}})
	if err != nil {
		return store.Batch{}, err
	}
	events, err := event.ParseBatch(text)
	return Prepare(key, events), err
}
