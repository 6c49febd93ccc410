package proof

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/event"
)

// Verbatim are the options under which the JSON of an [Exhibit] keeps the bytes that were hashed.
var Verbatim = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true), json.Deterministic(true))

// An Exhibit is an event with all that it takes to compute its leaf.
type Exhibit struct {
	Event          jsontext.Value `json:"event"` // the standard fields, as they are served
	RestrictedHash Hash           `json:"restricted_hash"`
	// These open RestrictedHash, and are only for a reader of restricted values.
	Salt       []byte                    `json:"salt,omitzero"`
	Restricted map[string]jsontext.Value `json:"restricted,omitzero"`
}

// NewExhibit copies what it needs of an event that is as [Digester.Commitment] needs it.
func NewExhibit(e *event.Event, withRestricted bool) Exhibit {
	x := Exhibit{Event: e.AppendJSON(nil, event.Projection{Fields: event.Standard}), RestrictedHash: new(Digester).Commitment(e)}
	if fields := e.Present(event.Restricted); withRestricted && fields != 0 {
		x.Salt, x.Restricted = bytes.Clone(e.Salt), map[string]jsontext.Value{}
		for f := range fields.Fields() {
			x.Restricted[f.String()] = fmt.Appendf(nil, "%s%s%[1]s", quoteOf(f), e.Values[f])
		}
	}
	return x
}

func quoteOf(f event.Field) string {
	if f.Type() == event.String {
		return `"`
	}
	return ""
}

// Leaf computes the leaf from the bytes of the event, and so needs to know none of its standard fields.
func (x Exhibit) Leaf() (Node, error) {
	var assigned struct {
		Seq        int64  `json:"seq"`
		ReceivedAt string `json:"received_at"`
	}
	if err := json.Unmarshal(x.Event, &assigned, Verbatim); err != nil {
		return Node{}, err
	}
	receivedAt, err := event.ParseTime([]byte(assigned.ReceivedAt))
	sent, found := bytes.CutSuffix(x.Event, fmt.Appendf(nil, `,"seq":%d,"received_at":"%v"}`, assigned.Seq, receivedAt))
	if err != nil || !found {
		return Node{}, errors.New("the event does not end with its seq and received_at, as a server writes them")
	}
	if x.Restricted != nil && !x.opens() {
		return Node{}, errors.New("the restricted values are not those that were hashed")
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%s%s}", x.RestrictedHash[:], sent))
	return Node{Last: assigned.Seq, Hash: Leaf(digest, assigned.Seq, receivedAt)}, nil
}

func (x Exhibit) opens() bool {
	e, known := event.Event{Salt: x.Salt}, 0
	for f := range event.Restricted.Fields() {
		quote := []byte(quoteOf(f))
		if value, ok := bytes.CutPrefix(x.Restricted[f.String()], quote); ok && value != nil {
			e.Values[f], known = bytes.TrimSuffix(value, quote), known+1
		}
	}
	// A longer salt could swallow the first value.
	return len(x.Salt) == event.SaltSize && known == len(x.Restricted) && new(Digester).Commitment(&e) == x.RestrictedHash
}

// An Inclusion proves that an event is under a checkpoint.
type Inclusion struct {
	Exhibit    `json:",inline"`
	Checkpoint string           `json:"checkpoint"`
	Hashes     tlog.RecordProof `json:"hashes"`
}

// Check fails unless the proof leads from the event to the root of c.
func (p Inclusion) Check(c Checkpoint) error {
	leaf, err := p.Leaf()
	if err == nil && tlog.CheckRecord(p.Hashes, c.Size, c.Root, leaf.After(), leaf.Hash) != nil {
		err = fmt.Errorf("the event is not the one at seq %d under the checkpoint of size %d", leaf.Last, c.Size)
	}
	return err
}

// A Consistency proves that a checkpoint extends an earlier one.
type Consistency struct {
	Checkpoint string         `json:"checkpoint"`
	Hashes     tlog.TreeProof `json:"hashes"`
}

// Check fails unless the proof shows that the log of later begins with that of earlier.
func (p Consistency) Check(earlier, later Checkpoint) error {
	if earlier.Origin != later.Origin || earlier.Size > 0 && tlog.CheckTree(p.Hashes, later.Size, later.Root, earlier.Size, earlier.Root) != nil {
		return fmt.Errorf("the log no longer begins with the %d events of the checkpoint", earlier.Size)
	}
	return nil
}
