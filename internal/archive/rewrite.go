package archive

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/manifest"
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
// Either way no earlier version of the file is left, since a rewrite may have ended between the two steps.
func (f File) Rewrite(ctx context.Context, r Rewrite) (rewritten bool, err error) {
	doomed, outdated := roaring64.New(), false
	var tag string
	err = f.read(ctx, func(content *blob.Content) (err error) {
		tag = content.Tag
		if outdated, err = hasOldLayout(content.SectionReader); err != nil {
			return err
		}
		return reading{key: f.tenantArchive.key(), fields: event.Clear, salts: true}.each(content.SectionReader, func(e *event.Event) error {
			if r.Erases(e, f.isPurged(e)) && e.Salt != nil {
				doomed.Add(uint64(e.Seq))
			}
			return ctx.Err()
		})
	})
	if err != nil {
		return false, err
	} else if doomed.IsEmpty() && !outdated {
		if err := f.tenantArchive.folder.RemoveOlder(ctx, f.name, tag); err != nil {
			return false, overtaken(err)
		}
		return false, f.tenantArchive.Store.Transact(ctx, r.Commit)
	}
	err = admit.Step(ctx, job, writeMemory, func(ctx context.Context) error { return f.tenantArchive.rewrite(ctx, &f.file, doomed, r.Commit) })
	return err == nil, err
}

// rewrite reads the file only once it is the sole writer, or it could bring back what another has erased.
func (ta tenantArchive) rewrite(ctx context.Context, f *file, doomed *roaring64.Bitmap, commit func(pgx.Tx) error) error {
	if err := admit.From(ctx).Need(admit.Input, encoderMemory); err != nil {
		return err
	}
	d := &draft{tenantArchive: ta, file: *f}
	d.name = newName(f.firstSeq)
	d.staged = partialOf(d.name)
	if err := ta.takeOver(ctx, d.name); err != nil {
		return err
	}
	return d.end(ctx, overtaken(d.replace(ctx, f, doomed, commit)))
}

// overtaken takes a file that has changed for the work of another process.
func overtaken(err error) error {
	if errors.Is(err, blob.ErrChanged) {
		return ErrOvertaken
	}
	return err
}

func (d *draft) replace(ctx context.Context, f *file, doomed *roaring64.Bitmap, commit func(pgx.Tx) error) error {
	var tag string
	err := d.whileAlive(ctx, d.Store.Pool(), func(ctx context.Context) error {
		err := d.open(ctx, f, func(old *blob.Content) error {
			tag = old.Tag
			return d.encode(ctx, func(enc *encoder) error { return d.copy(ctx, f, old, doomed, enc) })
		})
		if err != nil {
			return err
		}
		return d.complete(ctx)
	})
	if err != nil {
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
		if err := d.whileAlive(ctx, tx, func(ctx context.Context) error { return d.publish(ctx, f.name, tag) }); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE archive_files SET state = 'abandoned' WHERE log = $1 AND name = $2`, d.log, d.name); err != nil {
			return err
		}
		_, sum := d.digest.Sum()
		_, err := d.Auth.Record(ctx, tx, d.p, "archive_rewritten", &ingest.Resource{Type: fileResource, ID: f.name},
			map[string]any{"erased": doomed.GetCardinality(), "sha256": sum})
		return err
	})
}

// publish puts the draft in the place of a file that has some tag. The manifest goes first, as whatever called for
// the rewrite calls for it again only while the file is the old one.
func (d *draft) publish(ctx context.Context, name, tag string) error {
	if _, err := d.folder.Replace(ctx, manifestOf(d.name), manifestOf(name), ""); err != nil {
		return err
	}
	if err := d.folder.Remove(ctx, name+manifest.Suffix); err != nil && !errors.Is(err, blob.ErrRetained) { // as the first release named it
		return err
	}
	tag, err := d.folder.Replace(ctx, d.staged, name, tag)
	if err != nil {
		return err
	}
	return d.folder.RemoveOlder(ctx, name, tag)
}

// copy writes the events of f, with the doomed ones erased.
func (d *draft) copy(ctx context.Context, f *file, old *blob.Content, doomed *roaring64.Bitmap, enc *encoder) error {
	enc.seal = func(body, footer []byte) []byte { return d.seal(f, body, footer) }
	var digester proof.Digester
	return reading{key: d.key(), fields: event.All, salts: true}.eachGroup(old.SectionReader, func(group []event.Event) error {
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
}
