package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/note"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
)

// ErrUnproven says that a signature or a proof does not hold: the log or the
// answer has been changed, or the public key is another tenant's.
var ErrUnproven = errors.New("the evidence does not hold")

func unproven(err error) error { return fmt.Errorf("%w: %w", ErrUnproven, err) }

// PublicKey returns the key that signs the tenant's checkpoints and manifests.
// Fetch it once and keep it: a server that lies can also lie about its key.
func (c *Client) PublicKey(ctx context.Context) (string, error) {
	answer, err := ask[struct {
		Key string `json:"public_key"`
	}](ctx, c, "/v1/public-key", nil, nil)
	return answer.Key, err
}

// Checkpoint is a server's signed word on what a log was up to some seq. Only
// a signature that holds makes one.
type Checkpoint struct {
	body proof.Checkpoint
	note string
	key  note.Verifier
}

// Origin names the installation, the tenant and the log.
func (c Checkpoint) Origin() string { return c.body.Origin }

// Size is the last seq that the checkpoint covers, and serves as an AsOf.
func (c Checkpoint) Size() int64 { return c.body.Size }

// String returns the signed note, which is what to store.
func (c Checkpoint) String() string { return c.note }

// OpenCheckpoint is the inverse of [Checkpoint.String]. It makes no request.
func OpenCheckpoint(signed, publicKey string) (Checkpoint, error) {
	key, err := note.NewVerifier(publicKey)
	if err != nil {
		return Checkpoint{}, invalid("the public key must be as the server gives it, NAME+HASH+KEY")
	}
	return openCheckpoint(signed, key)
}

func openCheckpoint(signed string, key note.Verifier) (Checkpoint, error) {
	body, err := proof.OpenCheckpoint([]byte(signed), key)
	if err != nil {
		return Checkpoint{}, unproven(err)
	}
	return Checkpoint{body, signed, key}, nil
}

// query names the checkpoint's log, and gives its size as a parameter.
func (c Checkpoint) query(size string) (url.Values, error) {
	if c.key == nil {
		return nil, invalid("the checkpoint is a zero value")
	}
	return url.Values{"log": {path.Base(c.Origin())}, size: {strconv.FormatInt(c.Size(), 10)}}, nil
}

// Checkpoint returns a checkpoint of the log as it is now. It takes [WithLog].
func (c *Client) Checkpoint(ctx context.Context, publicKey string, options ...ReadOption) (Checkpoint, error) {
	o, err := gather(options, "WithLog")
	if err != nil {
		return Checkpoint{}, err
	}
	log := cmp.Or(string(o.log), "events")
	var signed string
	err = c.do(ctx, request{path: "/v1/checkpoint", query: url.Values{"log": {log}}, decode: func(body []byte) error {
		signed = string(body)
		return nil
	}})
	if err != nil {
		return Checkpoint{}, err
	}
	checkpoint, err := OpenCheckpoint(signed, publicKey)
	if err == nil && path.Base(checkpoint.Origin()) != log {
		return Checkpoint{}, unproven(fmt.Errorf("the checkpoint is of %s, and not of the %s log", checkpoint.Origin(), log))
	}
	return checkpoint, err
}

// CheckpointAfter returns a checkpoint of the log as it is now, once it has
// proof that the log has only grown since an earlier one. If it has been
// rewritten or rolled back, the error is [ErrUnproven].
func (c *Client) CheckpointAfter(ctx context.Context, earlier Checkpoint) (Checkpoint, error) {
	query, err := earlier.query("old_size")
	if err != nil {
		return Checkpoint{}, err
	}
	answer, err := ask[proof.Consistency](ctx, c, "/v1/checkpoint/consistency", query, nil)
	if errors.Is(err, ErrGone) {
		err = unproven(err)
	}
	if err != nil {
		return Checkpoint{}, err
	}
	later, err := openCheckpoint(answer.Checkpoint, earlier.key)
	if err != nil {
		return Checkpoint{}, err
	}
	if err := answer.Check(earlier.body, later.body); err != nil {
		return Checkpoint{}, unproven(err)
	}
	return later, nil
}

// Proof is an event that has been shown to be under a checkpoint.
type Proof struct {
	// Event is decoded from the very bytes that were hashed.
	Event      Event
	Checkpoint Checkpoint
	// JSON is the whole proof, for [OpenProof]. It must be kept byte for byte.
	JSON []byte
}

// WithRestricted makes [Client.Prove] fetch and prove the restricted values too.
func WithRestricted() ReadOption { return parameter("WithRestricted", "restricted", "true") }

// Prove returns an event, once it has proof that the checkpoint covers it. It
// takes [WithRestricted].
func (c *Client) Prove(ctx context.Context, id uuid.UUID, under Checkpoint, options ...ReadOption) (Proof, error) {
	o, err := gather(options, "WithRestricted")
	if err != nil {
		return Proof{}, err
	}
	query, err := under.query("as_of")
	if err != nil {
		return Proof{}, err
	}
	maps.Copy(query, o.parameters)
	text, err := ask[jsontext.Value](ctx, c, eventsPath+"/"+id.String()+"/proof", query, nil)
	if err != nil {
		return Proof{}, err
	}
	p, err := openProof(text, func(signed string) (Checkpoint, error) { return openCheckpoint(signed, under.key) })
	if err == nil && (p.Checkpoint.body != under.body || p.Event.ID != id) {
		return Proof{}, unproven(errors.New("the proof is for another event, or for a log that differs from the checkpoint's"))
	}
	return p, err
}

// OpenProof checks a proof that was saved. It makes no request.
func OpenProof(text []byte, publicKey string) (Proof, error) {
	return openProof(bytes.Clone(text), func(signed string) (Checkpoint, error) { return OpenCheckpoint(signed, publicKey) })
}

func openProof(text []byte, open func(signed string) (Checkpoint, error)) (Proof, error) {
	var inclusion proof.Inclusion
	if err := json.Unmarshal(text, &inclusion, proof.Verbatim); err != nil {
		return Proof{}, unproven(errors.New("it is not the JSON of a proof"))
	}
	checkpoint, err := open(inclusion.Checkpoint)
	if err != nil {
		return Proof{}, err
	}
	p := Proof{Checkpoint: checkpoint, JSON: text}
	if err := cmp.Or(inclusion.Check(checkpoint.body), decodeAll(inclusion.Event, func(d *decoder) { d.event(&p.Event) })); err != nil {
		return Proof{}, unproven(err)
	}
	value := func(f event.Field) []byte { return inclusion.Restricted[f.String()] }
	p.Event.Entity.BeforeValue, p.Event.Entity.AfterValue = value(event.EntityBefore), value(event.EntityAfter)
	p.Event.Actor.Context, p.Event.Raw = value(event.ActorContext), value(event.Raw)
	if name := value(event.ActorName); name != nil {
		err = json.Unmarshal(name, &p.Event.Actor.Name)
	}
	return p, err
}
