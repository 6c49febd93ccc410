package store

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/query"
)

// flowNotes is what a page of flows says besides its items.
type flowNotes struct {
	unmatched []insight.Text
	purged    bool // a purge has removed events of a child of one of the flows
}

// beginFlows readies the final steps of a list, if it has any.
func beginFlows(ctx context.Context, list *query.List, firstPage bool) (notes flowNotes, err error) {
	final := list.FlowFilter.FinalSteps
	if err = list.FindTypes(ctx, final, list.InScope); err == nil && firstPage {
		notes.unmatched, err = list.Unmatched(ctx, final, list.InScope)
	}
	return notes, err
}

// describe gives the subjects of a page their figures, those that depend on other flows included.
func (v *view) describe(ctx context.Context, list *query.List, page []query.Listed, s Snapshot, notes *flowNotes) error {
	if err := list.Describe(ctx, page); err != nil || !slices.Contains(list.Figures, "failed_children") {
		return err
	}
	children, err := list.CountFailedChildren(ctx, page, list.FlowFilter.FinalSteps, list.InScope)
	if err != nil || len(children) == 0 || v.purges == 0 {
		return err
	}
	each := func(yield func(id []byte) error) (err error) {
		for i := 0; err == nil && i < len(children); i++ {
			err = yield([]byte(children[i].ID))
		}
		return err
	}
	var latest int32
	err = v.findLostFlows(ctx, each, func(purge int32, _ int64, _ uint64) { notes.purged, latest = true, max(latest, purge) }, `purge <= $2`, v.purges)
	if err == nil && slices.ContainsFunc(s.Expect, func(p Point) bool { return p.OfCursor && p.Fingerprint.Purges < uint32(latest) }) {
		return purged.ErrOvertaken
	}
	return err
}
