package proof_test

import (
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
)

func TestALeafCoversTheSaltAndEveryFieldButTheWriter(t *testing.T) {
	leaf := func(e event.Event) proof.Hash { return proof.Leaf(new(proof.Digester).Digest(&e), e.Seq, e.ReceivedAt) }
	base := event.Event{Salt: []byte("salt")}
	base.Values[event.Raw] = []byte("0")
	salted := base
	salted.Salt = []byte("SALT")
	seen := map[proof.Hash]bool{leaf(base): true, leaf(salted): true}
	for f := range (event.All &^ event.Writer).Fields() {
		e := base
		switch f {
		case event.ID:
			e.ID[0]++
		case event.Timestamp:
			e.Timestamp++
		case event.Seq:
			e.Seq++
		case event.ReceivedAt:
			e.ReceivedAt++
		case event.Metadata:
			e.Labels = []event.Label{{Key: []byte("k"), Value: []byte("v")}}
		default:
			e.Values[f] = []byte("1")
		}
		seen[leaf(e)] = true
	}
	written := []event.Event{base}
	if event.SetWriter(written, "key", "site"); leaf(written[0]) != leaf(base) {
		t.Error("the writer changes the leaf")
	}
	if want := event.NumFields - event.Writer.Len() + 2; len(seen) != want {
		t.Errorf("%d events that differ have %d leaves", want, len(seen))
	}
}
