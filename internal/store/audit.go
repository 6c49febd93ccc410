package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
)

// A Fault is a sort of finding. Users' programs depend on these values.
type Fault string

// The faults.
const (
	Altered  Fault = "altered"
	Removed  Fault = "removed"
	Inserted Fault = "inserted"
	Misfiled Fault = "misfiled" // the event is intact, but a search could miss it
	Unsealed Fault = "unsealed"
	BadTree  Fault = "tree"
	BadState Fault = "state"
	Rollup   Fault = "rollup"
)

// A Finding is something that the database should not hold. It has a range of seq if it is about events.
type Finding struct {
	Fault  Fault  `json:"kind"`
	First  *int64 `json:"first_seq,omitzero"`
	Last   *int64 `json:"last_seq,omitzero"`
	Detail string `json:"detail"`
}

// At returns a finding about a range of seq.
func (f Fault) At(first, last int64, detail string) Finding { return Finding{f, &first, &last, detail} }

// Of returns any other finding.
func (f Fault) Of(format string, args ...any) Finding {
	return Finding{Fault: f, Detail: fmt.Sprintf(format, args...)}
}

// An Audit computes a log's tree again, from its rows and stumps, and compares it with what is stored. Each
// step is a short transaction of its own, so writers and purges go on beside it.
type Audit struct {
	Store   *Store
	Log     LogID
	Key     Key
	Session func(clear *event.Event) []byte

	Report func(Finding)
	Sound  func(*event.Event)                   // is given each sealed event that has its mark
	Purged func(first, last int64, sealed bool) // is given the range of each stump, and whether a purge made it

	goal      int64          // of the current run, or 0 between runs
	read      int64          // the rows up to this seq have been read
	frontier  proof.Frontier // as computed; it passes read only by a stump
	lastFault int64          // the last seq whose hash is in doubt
	unsealed  bool
}

// One step reads the rows of so many blocks.
const auditBlocks = 32

// ErrUnreadable ends an audit that has reported why it cannot go on.
var ErrUnreadable = errors.New("the log cannot be read")

// Size returns the seq up to which the log has been audited.
func (a *Audit) Size() int64 {
	if len(a.frontier) == 0 {
		return 0
	}
	return a.frontier[len(a.frontier)-1].Last
}

// Step goes on, and reports whether it has reached the head that the run began with. A step after that
// begins another run, over what has been written since.
func (a *Audit) Step(ctx context.Context) (done bool, err error) {
	if a.read == 0 {
		a.Store.dictionaries.Invalidate(a.Log)
	}
	err = a.Store.read(ctx, a.Log, false, func(v *view) error {
		if err := a.open(ctx, v); err != nil {
			return err
		}
		if a.goal == 0 {
			a.goal = max(v.head, 0)
			a.checkHead(v)
		}
		if err := a.advance(ctx, v); err != nil || a.read < min(a.goal, v.head) {
			return err
		}
		a.goal, done = 0, true
		return a.finish(ctx, v)
	})
	return done, err
}

// open reads the log's row and its dictionary.
func (a *Audit) open(ctx context.Context, v *view) error {
	v.queueTip("")
	switch err := v.flush(ctx); {
	case errors.Is(err, pgx.ErrNoRows):
		a.Report(Removed.Of("the whole log is gone"))
	case errors.Is(err, errDictionary), err == nil && slices.ContainsFunc(v.dict.words[firstWord:], word.malformed):
		a.Report(Altered.Of("the dictionary has been changed, so no event can be read as it was stored"))
	default:
		return err
	}
	return ErrUnreadable
}

func (w word) malformed() bool {
	parts := map[byte]int{classKind: len(kindFields), classKey: 1, classLabel: 2, className: 1}[w.text[0]]
	return len(w.parts) != parts || len(w.parts[0]) == 0
}

func (a *Audit) checkHead(v *view) {
	root := proof.FrontierOf(v.head, v.frontier).Root()
	switch {
	case a.unsealed:
	case !v.sealed(a.Key):
		a.unsealed = true
		a.Report(Unsealed.Of("the head, seq %d, was not written with the secret: events have been cut from the end, or the tree rewritten", v.head))
	case v.head > 0 && !bytes.Equal(v.root, root[:]), len(v.marks) != int(v.head%blockSize)*markSize:
		a.Report(BadTree.Of("the hashes in the log's row do not agree with its seal"))
	}
	if v.tallied < 0 || v.tallied > v.head {
		a.Report(BadState.Of("the tallied mark, %d, is not between 0 and the head", v.tallied))
	}
}

// finish looks for rows beyond the head, and proves what has been computed against the seal.
func (a *Audit) finish(ctx context.Context, v *view) error {
	var first, last *int64
	var leftovers bool
	q := v.newQuery()
	v.queue(q, "SELECT min(seq), max(seq)"+q.bySeq(everything.between(v.head, AtHead))).
		QueryRow(func(row pgx.Row) error { return row.Scan(&first, &last) })
	v.batch.Queue(`SELECT EXISTS (SELECT FROM commits WHERE log = $1 AND last_seq > $2) OR EXISTS (SELECT FROM blocks WHERE log = $1 AND block >= $3)
		OR EXISTS (SELECT FROM words WHERE log = $1 AND number >= $4)`, int32(v.log), v.head, v.head>>blockLevel, firstWord+v.words.words).
		QueryRow(func(row pgx.Row) error { return row.Scan(&leftovers) })
	if err := v.flush(ctx); err != nil {
		return err
	}
	if first != nil {
		a.Report(Inserted.At(*first, *last, "rows lie beyond the head"))
	}
	if leftovers {
		a.Report(BadState.Of("commits, hashes or words lie beyond the head"))
	}
	if a.unsealed || a.lastFault > 0 {
		return nil
	}
	root, err := v.tree(a.Key).Root(ctx, a.Size())
	if errors.Is(err, ErrTampered) || err == nil && root != a.frontier.Root() {
		a.doubt(Altered.At(1, a.Size(), "somewhere in this range, the events or stumps do not give the sealed root"))
		return nil
	}
	return err
}

// doubt reports a range whose hashes are not to be trusted. Larger subtrees will differ too, and are not reported.
func (a *Audit) doubt(f Finding) {
	a.lastFault = max(a.lastFault, *f.Last)
	a.Report(f)
}

// A PurgeState is how far a log's purges have come, as reads see it.
type PurgeState struct {
	Number int32  `json:"purge"`
	Trace  string `json:"trace"` // the SHA-256 in hex of what tells them which scopes have lost events
}

// PurgeState returns that of the audit's log, and the toll of its stumps.
func (a *Audit) PurgeState(ctx context.Context) (p PurgeState, gone Toll, err error) {
	err = a.Store.read(ctx, a.Log, false, func(v *view) error {
		v.batch.Queue(`SELECT coalesce(max(encode(sha256(trace), 'hex')), '') FROM purge_traces WHERE log = $1`, int32(a.Log)).
			QueryRow(func(row pgx.Row) error { return row.Scan(&p.Trace) })
		v.queueStumps(func(s stump) { gone.Add(tollOfRange(a.Key, s.After(), s.Last)) }, `true`)
		err := v.flush(ctx)
		p.Number = v.purges
		return err
	})
	return p, gone, err
}
