//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// runBeside lets PgBouncer, which refuses root, reach the PostgreSQL at a host. If that is a socket's folder
// it runs as the folder's owner.
func runBeside(cmd *exec.Cmd, host string) {
	if os.Geteuid() != 0 {
		return
	}
	const nobody = 65534
	account := &syscall.Credential{Uid: nobody, Gid: nobody}
	if info, err := os.Stat(host); err == nil {
		owner, _ := info.Sys().(*syscall.Stat_t)
		account.Uid, account.Gid = owner.Uid, owner.Gid
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
}
