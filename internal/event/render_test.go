package event

import (
	"slices"
	"testing"
)

func TestANewFieldIsWrittenBeforeThoseAtWhichProofsCut(t *testing.T) {
	paths := append(All.Paths()[:WriterSite+1], "actor.team", "region") // leaves out later fields, so that adding one needs no change here
	var order []string
	for _, s := range spell(paths) {
		order = append(order, paths[s.field])
	}
	want := []string{"actor.context", "actor.team", "context", "metadata", "raw", "region", "seq", "received_at", "writer.key_id", "writer.site"}
	if got := order[len(order)-len(want):]; !slices.Equal(got, want) {
		t.Errorf("an event ends with %v, want %v", got, want)
	}
}
