package archive

import (
	"context"
	"errors"
	"io"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/proof"
)

// A Rewrite erases events in a file, and brings it to the present layout.
type Rewrite struct {
	// Erases is asked once of each event, and is given the standard fields, the salt and the commitment.
	Erases func(e *event.Event, purged bool) bool
	// Commit begins the transaction in which the file is replaced or, if nothing in it changes, is one by itself.
	Commit func(pgx.Tx) error
}

// Rewrite replaces a file under its own name, and reports whether it had to. Each event keeps its leaf in the ledger.
func (f File) Rewrite(ctx context.Context, r Rewrite) (rewritten bool, err error) {
	doomed, outdated := roaring64.New(), false
	err = f.read(ctx, func(content *io.SectionReader) (err error) {
		if outdated, err = hasOldLayout(content); err != nil {
			return err
		}
		return reading{key: f.shelf.key(), fields: event.Clear, salts: true}.each(content, func(e *event.Event) error {
			if r.Erases(e, f.isPurged(e)) && e.Salt != nil {
				doomed.Add(uint64(e.Seq))
			}
			return ctx.Err()
		})
	})
	if err != nil {
		return false, err
	} else if doomed.IsEmpty() && !outdated {
		return false, f.shelf.Store.Transact(ctx, r.Commit)
	}
	err = admit.Step(ctx, job, writeMemory, func(ctx context.Context) error { return f.shelf.rewrite(ctx, &f.file, doomed, r.Commit) })
	return err == nil, err
}

// rewrite reads the file only once it is the sole writer, or it could bring back what another has erased.
func (sh shelf) rewrite(ctx context.Context, f *file, doomed *roaring64.Bitmap, commit func(pgx.Tx) error) error {
	if err := admit.From(ctx).Need(admit.Input, encoderMemory); err != nil {
		return err
	}
	d := &draft{shelf: sh, file: *f}
	d.name = newName(f.firstSeq)
	if err := sh.takeOver(ctx, d.name); err != nil {
		return err
	}
	return d.end(ctx, d.replace(ctx, f, doomed, commit))
}

func (d *draft) replace(ctx context.Context, f *file, doomed *roaring64.Bitmap, commit func(pgx.Tx) error) error {
	if err := d.encode(func(enc *encoder) error { return d.copy(ctx, f, doomed, enc) }); err != nil {
		return err
	}
	if err := d.complete(ctx); err != nil {
		return err
	}
	return d.Store.Transact(ctx, func(tx pgx.Tx) error {
		if err := commit(tx); err != nil {
			return err
		}
		if err := d.lock(ctx, tx); err != nil {
			return err
		}
		if err := d.touchIn(ctx, tx, d.name); err != nil {
			return err
		}
		if err := d.publish(d.name, f.name); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE archive_files SET state = 'abandoned' WHERE log = $1 AND name = $2`, d.log, d.name); err != nil {
			return err
		}
		_, sum := d.digest.Sum()
		_, err := d.Auth.Record(ctx, tx, d.p, "archive_rewritten", &ingest.Thing{Type: fileResource, ID: f.name},
			map[string]any{"erased": doomed.GetCardinality(), "sha256": sum})
		return err
	})
}

// copy writes the events of f, with the doomed ones erased.
func (d *draft) copy(ctx context.Context, f *file, doomed *roaring64.Bitmap, enc *encoder) error {
	enc.seal = func(body, footer []byte) []byte { return d.seal(f, body, footer) }
	var digester proof.Digester
	return d.open(f, func(content *io.SectionReader) error {
		return reading{key: d.key(), fields: event.All, salts: true}.eachGroup(content, func(group []event.Event) error {
			for i := range group {
				e := &group[i]
				if doomed.Contains(uint64(e.Seq)) {
					commitment := digester.Commitment(e)
					e.Erase()
					e.Salt, e.Commitment = nil, commitment[:]
				}
				d.written.add(e)
			}
			return errors.Join(enc.writeGroup(group), d.touch(ctx, d.name))
		})
	})
}
