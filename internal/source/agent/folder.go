package agent

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite"

	"github.com/auditapi/auditapi/internal/keyring"
)

const (
	spoolFile = "spool.db"
	// format is the version of schema.sql, and of how events are sealed.
	format = 1
)

//go:embed schema.sql
var schema string

// A Folder is a spool that any process may look into, whether or not an agent is running on it.
type Folder struct {
	dir           string
	writer, reads *sql.DB
	key           *keyring.SpoolKey // nil until Unlock
}

// Look opens the spool in dir, which must exist.
func Look(ctx context.Context, dir string) (*Folder, error) {
	if _, err := os.Stat(filepath.Join(dir, spoolFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no spool in %s; name the agent's folder with --spool", dir)
	}
	return openFolder(ctx, dir, nil)
}

// openFolder connects and checks the format. An empty database is given to create, if that is not nil.
func openFolder(ctx context.Context, dir string, create func(*sql.Tx) error) (*Folder, error) {
	path, err := filepath.Abs(filepath.Join(dir, spoolFile))
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	settings := uri.String() + "?mode=rw&_busy_timeout=30000&_pragma=temp_store(memory)"
	f := &Folder{dir: dir}
	// Open only checks the driver's name.
	f.reads, _ = sql.Open("sqlite", settings+"&_query_only=1")
	f.writer, _ = sql.Open("sqlite", settings+"&_txlock=immediate&_journal_mode=WAL&_synchronous=FULL&_pragma=fullfsync(1)"+
		"&_pragma=page_size(8192)&_pragma=cache_size(-32768)&_pragma=journal_size_limit(8388608)&_pragma=secure_delete(1)")
	f.writer.SetMaxOpenConns(1)

	var version int
	switch err = f.reads.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); {
	case err == nil && version == 0 && create != nil:
		err = f.write(ctx, create)
	case err == nil && version != format:
		err = fmt.Errorf("it has format %d, and this auditapi reads format %d; use the version that made it", version, format)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the spool %s: %w", path, err), f.Close())
	}
	return f, nil
}

// Unlock lets f read events, if secret is the one that the spool was made with.
func (f *Folder) Unlock(ctx context.Context, secret string) (err error) {
	var wrapped []byte
	if err = f.reads.QueryRowContext(ctx, `SELECT wrapped_key FROM spool`).Scan(&wrapped); err == nil {
		f.key, err = keyring.UnwrapSpoolKey(secret, wrapped)
	}
	return err
}

// Close ends f's use of the spool.
func (f *Folder) Close() error { return errors.Join(f.reads.Close(), f.writer.Close()) }

// write commits what do does, durably, unless it fails.
func (f *Folder) write(ctx context.Context, do func(*sql.Tx) error) error {
	return transact(ctx, f.writer, do)
}

// read runs do in one snapshot.
func (f *Folder) read(ctx context.Context, do func(*sql.Tx) error) error {
	return transact(ctx, f.reads, do)
}

func transact(ctx context.Context, db *sql.DB, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // after a full disk, SQLite has done so itself
		return err
	}
	return tx.Commit()
}

// eachRow scans each row of a query into the given values and calls do, until that returns false.
func eachRow(tx *sql.Tx, into []any, do func() (more bool), query string, args ...any) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil || !do() {
			return err
		}
	}
	return rows.Err()
}
