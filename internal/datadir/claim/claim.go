// Package claim lets one process own a folder and tell others where it listens.
//
// Both facts are file locks, which the operating system drops however the
// process ends. The owner writes its address first and takes the address's lock
// second; a reader checks that lock first and reads second. So a reader never
// gets an address that was left behind by kill -9, not even while the next owner
// is starting.
package claim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	ownerLock   = "owner.lock"
	addressLock = "url.lock"
	addressFile = "url"

	// patience covers a reader's glance at a lock, and an owner that was just killed.
	patience = time.Second
)

var (
	// ErrTaken means that a live process owns the folder.
	ErrTaken = errors.New("another process is using the folder")
	// ErrNotRunning means that no live process has announced an address.
	ErrNotRunning = errors.New("no server is running in the folder")
)

// A Claim is the ownership of a folder. It must stay reachable until Release.
type Claim struct {
	dir            string
	owner, address *flock.Flock
}

// Take makes this process the only owner of dir, or fails with ErrTaken.
func Take(dir string) (*Claim, error) {
	c := &Claim{
		dir:     dir,
		owner:   flock.New(filepath.Join(dir, ownerLock)),
		address: flock.New(filepath.Join(dir, addressLock)),
	}
	if err := c.lock(c.owner); err != nil {
		return nil, err
	}
	return c, nil
}

// Announce makes Address return url until the claim ends. Call it once.
func (c *Claim) Announce(url string) error {
	if err := os.WriteFile(filepath.Join(c.dir, addressFile), []byte(url), 0o600); err != nil {
		return err
	}
	return c.lock(c.address)
}

// Release withdraws the address and gives the folder up.
func (c *Claim) Release() error {
	return errors.Join(c.address.Unlock(), c.owner.Unlock())
}

func (c *Claim) lock(l *flock.Flock) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := l.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w %s: stop it, or choose another folder", ErrTaken, c.dir)
	}
	return err
}

// Address returns what the live owner of dir announced, or ErrNotRunning. It
// writes nothing.
func Address(dir string) (string, error) {
	l := flock.New(filepath.Join(dir, addressLock), flock.SetFlag(os.O_RDONLY))
	free, err := l.TryRLock()
	if free || errors.Is(err, fs.ErrNotExist) {
		return "", errors.Join(fmt.Errorf("%w %s", ErrNotRunning, dir), l.Unlock())
	}
	if err != nil {
		return "", err
	}
	url, err := os.ReadFile(filepath.Join(dir, addressFile))
	return string(url), err
}
