package completeness

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrPosition says that a saved position is damaged or belongs to another read.
var ErrPosition = errors.New("unusable position")

// Position is a proof in progress. The zero value is the start of any read.
type Position struct {
	Snapshot

	Read      string `json:"read"` // a digest of the source's name
	Delivered int64  `json:"delivered"`
	Cursor    string `json:"cursor,omitzero"` // empty once the walk is whole
	LastKey   string `json:"last,omitzero"`   // JSON
	After     Point  `json:"after,omitzero"`  // where this walk of a followed log began
}

// Encode returns p as URL-safe text, which is empty for the zero value.
func (p Position) Encode() ([]byte, error) {
	if p == (Position{}) {
		return []byte{}, nil
	}
	data, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("encode a position: %w", err)
	}
	return base64.RawURLEncoding.AppendEncode(nil, data), nil
}

// DecodePosition undoes Encode.
func DecodePosition(text []byte) (Position, error) {
	var p Position
	if len(text) == 0 {
		return p, nil
	}
	data, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err == nil {
		err = json.Unmarshal(data, &p, json.RejectUnknownMembers(true))
	}
	if err != nil || p.Read == "" || p.Delivered < 0 || checkCount(p.Delivered, p.Count, p.Cursor) != nil {
		return Position{}, fmt.Errorf("%w: the text is damaged", ErrPosition)
	}
	return p, nil
}

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// resume returns the tripwire as it stood at from.
func (s Source[T]) resume(from Position) (*tripwire[T], error) {
	t := &tripwire[T]{source: s, at: from}
	t.at.Read = digest(s.Name)
	if from != (Position{}) && from.Read != t.at.Read {
		return nil, fmt.Errorf("%w: it comes from a read with another scope, sort or fields", ErrPosition)
	}
	if from.Delivered > 0 {
		if err := json.Unmarshal([]byte(from.LastKey), &t.last, freeJSON); err != nil {
			return nil, fmt.Errorf("%w: its last key: %w", ErrPosition, err)
		}
	}
	return t, nil
}

var freeJSON = jsontext.AllowDuplicateNames(true)

// position returns the tripwire's state, having made sure that resume can read it.
func (t *tripwire[T]) position() (Position, error) {
	at := t.at
	if at.Delivered == 0 {
		return at, nil
	}
	var key any = t.last
	if t.source.Key != nil {
		key = t.source.Key(t.last)
	}
	data, err := json.Marshal(key, freeJSON)
	if err != nil {
		return Position{}, fmt.Errorf("%w: an item's key has no JSON form: %w", ErrPosition, err)
	}
	at.LastKey = string(data)
	again, err := t.source.resume(at)
	if err != nil {
		return Position{}, err
	}
	if t.source.Compare(t.last, again.last) != 0 {
		return Position{}, fmt.Errorf("%w: the sort key of %T is not in its JSON form", ErrPosition, t.last)
	}
	return at, nil
}
