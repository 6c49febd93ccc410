//go:build unix

package localpg

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"strconv"
	"syscall"
)

// An account is who PostgreSQL runs as. It refuses to run as root, so root lends
// the cluster to an unprivileged account. Anyone else is the zero account.
type account struct{ lent *syscall.Credential }

func chooseAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if runtime.GOOS == "linux" {
		for _, name := range []string{"auditapi", "postgres", "nobody"} {
			u, err := user.Lookup(name)
			if err != nil {
				continue
			}
			uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
			gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
		}
	}
	return account{}, errors.New("PostgreSQL does not run as root: start as an ordinary user, " +
		"or on Linux add an account named auditapi for it")
}

func (a account) isLent() bool { return a.lent != nil }

func (a account) apply(cmd *exec.Cmd) {
	cmd.Dir = "/" // the programs return to it by name, so they must be able to reach it
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.lent}
}

// pathTo returns the name by which a program reaches data, given that it inherits
// that folder as descriptor 3. A lent account may not pass through the folders
// above, such as /root. The descriptor takes it past them with no permission
// changed and no privilege kept.
func (a account) pathTo(data string) string {
	if a.isLent() {
		return "/proc/self/fd/3"
	}
	return data
}

// own closes dir to all but the account, and hands it the files if they are not
// its own, as after root has restored a copy.
func (a account) own(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Chmod(".", 0o700); err != nil || !a.isLent() {
		return err
	}
	info, err := root.Stat(".")
	if err != nil || owner(info) == int(a.lent.Uid) {
		return err
	}
	chown := func(name string) error { return root.Lchown(name, int(a.lent.Uid), int(a.lent.Gid)) }
	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return chown(name)
	})
	if err != nil {
		return err
	}
	return chown(".") // last, because it marks the work as done
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
