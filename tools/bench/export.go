package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/manifest"
)

// extent returns the range of an export, which is that of a walk, and how many of c's events are in it.
func (t turn) extent(ctx context.Context, c contender) (from, to time.Time, events int64, err error) {
	cuts := t.profile.cuts(t.walkCount, 1)
	got, err := ask(ctx, c, query{From: cuts[0], To: cuts[1], Total: true})
	return cuts[0], cuts[1], got.Total, err
}

// export times `auditapi export -o`, in the format that ends the job's name.
func (t turn) export(ctx context.Context, a *auditapi) error {
	from, to, want, err := t.extent(ctx, a)
	if err != nil {
		return err
	}
	return t.exportFile(ctx, a, path.Base(t.fig.Operation), want, "--from", stamp(from), "--to", stamp(to))
}

// exportFile takes the number of events from the manifest, and afterwards has the file checked against that.
func (t turn) exportFile(ctx context.Context, a *auditapi, format string, want int64, flags ...string) error {
	file := filepath.Join(t.dir, "export."+format)
	err := t.time(want, func() (int64, error) {
		if _, err := a.run(ctx, append([]string{"export", "-o", file}, flags...)...); err != nil {
			return 0, err
		}
		var m manifest.Manifest
		signed, err := os.ReadFile(file + manifest.Suffix)
		err = errors.Join(err, json.Unmarshal(signed, &m))
		return m.Count, err
	})
	if err == nil {
		_, err = a.run(ctx, "verify", file)
	}
	return errors.Join(err, os.RemoveAll(file), os.RemoveAll(file+manifest.Suffix))
}

// copyTo writes a file and syncs it, as an export does, but neither hashes nor signs it.
func (t turn) copyTo(ctx context.Context, p plain) error {
	from, to, want, err := t.extent(ctx, p)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(t.dir, "copy")
	if err != nil {
		return err
	}
	err = t.time(want, func() (int64, error) {
		out := bufio.NewWriterSize(file, 1<<20)
		rows, err := p.copyOut(ctx, out, path.Base(t.fig.Operation), from, to)
		return rows, errors.Join(err, out.Flush(), file.Sync())
	})
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
