package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/demo"
	"github.com/auditapi/auditapi/internal/localpg"
)

// open gets every contender loaded and warm. One that cannot be is reported and left out. Call close in any case.
func (b *bench) open(ctx context.Context) (err error) {
	b.report, b.trials = new(report), map[string]*trial{}
	if b.smallerPath != "" {
		if b.report.smaller, err = readReport(b.smallerPath); err != nil {
			return err
		}
	}
	if b.dir, err = os.MkdirTemp("", "auditapi-bench-"); err != nil {
		return err
	}
	b.cleanups = append(b.cleanups, func() error { return os.RemoveAll(b.dir) })
	if err := b.openEvents(); err != nil {
		return err
	}
	if len(b.operations()) == 0 {
		log.Print("no operation is chosen: loading only")
	}
	server, err := b.openPostgres(ctx)
	if err != nil {
		return err
	}
	loaded := map[string]bool{}
	for _, name := range b.names {
		if err := b.enter(ctx, name, server, loaded); err != nil {
			b.report.fail("load", name, err)
		}
	}
	if len(b.contenders) == 0 {
		return errors.New("no contender is ready")
	}
	for _, c := range slices.Backward(b.contenders) {
		warn(c.warm(ctx))
	}
	return b.describe(ctx)
}

func (b *bench) openEvents() (err error) {
	path := b.eventsPath
	if path == "" {
		path = filepath.Join(b.dir, "events.ndjson")
		if err := b.generate(path); err != nil {
			return err
		}
	}
	if b.file, err = openEventFile(path); err != nil {
		return err
	}
	b.cleanups = append(b.cleanups, b.file.Close)
	if b.profile, err = newProfile(b.file, b.seed); err == nil {
		b.profile.longestFlow = b.longestFlow
	}
	return err
}

func (b *bench) generate(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	end := time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)
	for line := range demo.Events(demo.Options{Seed: b.seed, Count: b.count, End: end, Span: time.Duration(b.days) * 24 * time.Hour}) {
		_, _ = out.Write(append(line, '\n')) // Flush returns the first error.
	}
	return errors.Join(out.Flush(), file.Close())
}

func (b *bench) openPostgres(ctx context.Context) (*url.URL, error) {
	if b.postgresURL == "" {
		// Not within b.dir, which is closed to the user that PostgreSQL becomes under root.
		dir := b.dir + "-postgres"
		b.cleanups = append(b.cleanups, func() error { return os.RemoveAll(dir) })
		private, err := localpg.Start(ctx, localpg.Config{Dir: dir})
		if err != nil {
			return nil, err
		}
		b.cleanups, b.postgresURL = append(b.cleanups, private.Stop), private.URL()
	}
	server, err := url.Parse(b.postgresURL)
	if err != nil || server.Scheme != "postgres" && server.Scheme != "postgresql" {
		return nil, errors.New("-postgres needs a postgres:// URL")
	}
	return server, nil
}

// enter adds a contender. loaded holds the tables that this run has seen to, since two contenders share one.
func (b *bench) enter(ctx context.Context, name string, server *url.URL, loaded map[string]bool) error {
	c, loader, err := b.connect(ctx, name, server)
	if err != nil {
		return err
	}
	if !loaded[loader.name()] {
		again := slices.Contains(b.reload, name) || slices.Contains(b.reload, loader.name())
		if err := load(ctx, loader, b.file, again); err != nil {
			return err
		}
		loaded[loader.name()] = true
	}
	if a, ok := c.(*auditapi); ok {
		if err := a.start(ctx); err != nil {
			return err
		}
		if err := a.settle(ctx); err != nil {
			return err
		}
		if name == nameOurs {
			b.ours = a
		}
	}
	b.contenders, b.report.Contenders = append(b.contenders, c), append(b.report.Contenders, name)
	return nil
}

// connect returns a contender, and the one through which its events are loaded.
func (b *bench) connect(ctx context.Context, name string, server *url.URL) (c, loader contender, err error) {
	switch name {
	case nameOurs, nameBaseline:
		a := &auditapi{
			database:  database{server, b.dataset + "_" + name},
			contender: name, binary: b.baseline, steady: b.steady, memory: defaultMemory, peaks: map[int]float64{},
		}
		b.cleanups = append(b.cleanups, a.stop)
		if name == nameOurs {
			a.binary, err = b.build(ctx)
		}
		return a, a, err
	case nameVictoriaLogs:
		v := &victoriaLogs{binary: b.victoriaLogs, dir: filepath.Join(cmp.Or(b.keepDir, b.dir), b.dataset+"_"+name)}
		b.cleanups = append(b.cleanups, v.stop)
		return v, v, v.start(ctx)
	case nameClickHouse:
		w, err := newWire(b.clickhouseURL)
		c = clickhouse{w, b.dataset, loadedTable}
		return c, c, err
	}
	table, err := openPlain(ctx, database{server, b.dataset + "_plain"})
	if err != nil {
		return nil, nil, err
	}
	b.cleanups = append(b.cleanups, func() error { table.pool.Close(); return nil })
	if name == nameSQL {
		return table, table, nil
	}
	w, err := newWire(b.postgrestURL)
	return postgrest{table, w}, table, err
}

func (b *bench) build(ctx context.Context) (string, error) {
	if b.binary != "" {
		return filepath.Abs(b.binary)
	}
	binary := filepath.Join(b.dir, "auditapi.exe") // Windows needs the ending, and no other system minds.
	out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/auditapi/auditapi/cmd/auditapi").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build auditapi (or give -binary): %w: %s", err, out)
	}
	return binary, nil
}

func (b *bench) describe(ctx context.Context) (err error) {
	if b.profile.stored, err = countFrom(ctx, b.contenders[0], time.Time{}); err != nil {
		return err
	}
	var postgres string
	err = queryRow(ctx, b.postgresURL, &postgres, `SELECT split_part(current_setting('server_version'), ' ', 1) || ' with ' ||
		string_agg(name || '=' || current_setting(name), ', ')
		FROM unnest('{shared_buffers,max_wal_size,fsync,synchronous_commit}'::text[]) AS name`)
	b.report.Setting = fmt.Sprintf("%d events of %s in %s, seed %d, %v a read measurement; %d cores, %s/%s, PostgreSQL %s. "+
		"The common metadata key is %q and the rare one %q.",
		b.profile.stored, filepath.Base(b.file.Name()), b.contenders[0].name(), b.seed, b.duration,
		runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, postgres, b.profile.commonKey, b.profile.rareKey)
	return err
}
