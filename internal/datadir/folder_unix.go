//go:build unix

package datadir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

func closeToOthers(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user (uid %d)", dir, stat.Uid)
	}
	if info.Mode().Perm()&0o077 == 0 {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "lost+found" })
	_, err = os.Stat(filepath.Join(Dir(dir).Postgres(), "data", "PG_VERSION"))
	if ours := err == nil || len(entries) == 0; !ours || info.Mode()&fs.ModeSticky != 0 {
		return fmt.Errorf("%s is open to other users and is not ours alone: use a new folder, or chmod 700 this one", dir)
	}
	return os.Chmod(dir, 0o700)
}
