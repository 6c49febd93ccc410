// Package datadir is the folder in which a server without DATABASE_URL keeps its
// PostgreSQL, its secret and its first keys, and in which other commands on the
// machine find that server.
//
// The folder is closed to other users. The secret and the keys appear whole or
// not at all, and are on disk before anything is encrypted with them or printed.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"github.com/auditapi/auditapi/internal/datadir/claim"
	"github.com/auditapi/auditapi/internal/folder"
)

// ErrNotRunning means that no live server has announced itself in the folder.
var ErrNotRunning = claim.ErrNotRunning

// A Dir is the path of a data folder.
type Dir string

// A KeyName is the file that holds one of the folder's API keys.
type KeyName string

// The keys that a data folder can hold.
const (
	DefaultKey KeyName = "default.key" // the first key of tenant "default"
	DemoKey    KeyName = "demo.key"    // the key of the demo tenant
)

// Locate returns AUDITAPI_DATA_DIR, or else "auditapi" in the user's folder for
// application data. It creates nothing.
func Locate() (Dir, error) {
	path := os.Getenv("AUDITAPI_DATA_DIR")
	if path == "" {
		path = filepath.Join(xdg.DataHome, "auditapi")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

// Open is Locate followed by Create, for a folder that has its database or, with setUp, has never had one.
func Open(setUp bool) (Dir, error) {
	d, err := Locate()
	if err != nil {
		return "", err
	}
	// A first start makes the database before any of these, so look in the other order.
	var relics []string
	for _, name := range [...]string{secretFile, string(DefaultKey), string(DemoKey)} {
		if _, err := os.Lstat(d.path(name)); err == nil {
			relics = append(relics, name)
		}
	}
	cluster := filepath.Join(d.Postgres(), "data")
	switch _, err := os.Lstat(cluster); {
	case !errors.Is(err, fs.ErrNotExist):
	case relics != nil:
		return "", fmt.Errorf("the data folder has %s, but its database %s is missing; restore that, or to start anew with no events, move %s away",
			strings.Join(relics, " and "), cluster, d)
	case !setUp:
		return "", fmt.Errorf("there is no database in %s; check AUDITAPI_DATA_DIR or DATABASE_URL, or make one with `auditapi serve`", d)
	}
	return d, d.Create()
}

// Create makes the folder if it is missing, and closes it to other users. It
// refuses a folder that it could close only by locking others out of their files.
func (d Dir) Create() error {
	err := os.MkdirAll(string(d), 0o700)
	if err == nil {
		err = closeToOthers(string(d))
	}
	if err != nil {
		return fmt.Errorf("cannot use the data folder (AUDITAPI_DATA_DIR chooses another, and with DATABASE_URL none is needed): %w", err)
	}
	return nil
}

// Postgres returns the folder of the private PostgreSQL.
func (d Dir) Postgres() string { return d.path("postgres") }

// Key returns a saved key. The error is fs.ErrNotExist if there is none.
func (d Dir) Key(name KeyName) (string, error) {
	key, err := os.ReadFile(d.path(string(name)))
	return strings.TrimSpace(string(key)), err
}

// SaveKey stores a key durably, in place of any earlier one.
func (d Dir) SaveKey(name KeyName, key string) error {
	return d.write(string(name), key, os.Rename)
}

// Announce makes ServerURL return url until withdraw is called or this process
// ends. Call it once the server listens, and withdraw before it stops listening.
func (d Dir) Announce(url string) (withdraw func() error, err error) {
	c, err := claim.Take(string(d))
	if err != nil {
		return nil, err
	}
	if err := c.Announce(url); err != nil {
		return nil, errors.Join(err, c.Release())
	}
	return c.Release, nil
}

// ServerURL returns the URL of the server that is running in the folder now, or
// ErrNotRunning.
func (d Dir) ServerURL() (string, error) { return claim.Address(string(d)) }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// write puts line on disk under a temporary name, and has publish give it its own.
func (d Dir) write(name, line string, publish func(from, to string) error) error {
	f, err := os.CreateTemp(string(d), "."+name+"-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(line + "\n")
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := publish(f.Name(), d.path(name)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return folder.Sync(string(d))
}
