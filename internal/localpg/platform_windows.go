package localpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// On Windows PostgreSQL runs as the current user.
type account struct{}

func chooseAccount() (account, error) {
	if windows.GetCurrentProcessToken().IsElevated() {
		return account{}, errors.New("PostgreSQL does not run as an administrator: start from an ordinary terminal")
	}
	return account{}, nil
}

func (account) isLent() bool     { return false }
func (account) apply(*exec.Cmd)  {}
func (account) own(string) error { return nil }

// takeOver has nothing to wait for: a job's processes end with its owner.
func (c *cluster) takeOver(context.Context) error { return nil }
func (c *cluster) close() error                   { return nil }

// startTied starts cmd on the cluster in data, in a job that Windows ends when this
// process does.
func (c *cluster) startTied(cmd *exec.Cmd, data string) (untie func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	untie = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		cmd.Args = append(cmd.Args, "-D", data)
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
		err = cmd.Start()
	}
	if err != nil {
		untie()
		return nil, err
	}
	var joinErr error
	err = cmd.Process.WithHandle(func(h uintptr) { joinErr = windows.AssignProcessToJobObject(job, windows.Handle(h)) })
	if err = errors.Join(err, joinErr); err != nil {
		untie()
		return nil, errors.Join(err, cmd.Process.Kill())
	}
	return untie, nil
}

// interrupt asks for a fast shutdown, through PostgreSQL's stand-in for signals.
func (p *process) interrupt() error {
	return exec.Command(filepath.Join(filepath.Dir(p.cmd.Path), "pg_ctl"), "kill", "INT", strconv.Itoa(p.cmd.Process.Pid)).Run()
}

func (c *cluster) passwordPath() string { return filepath.Join(c.dir, "password") }

// authArgs demands a password, because every user can reach a loopback port.
func (c *cluster) authArgs() ([]string, error) {
	f, err := os.Create(c.passwordPath())
	if err != nil {
		return nil, err
	}
	_, err = f.WriteString(rand.Text())
	return []string{"--auth=scram-sha-256", "--pwfile=" + f.Name()}, errors.Join(err, f.Sync(), f.Close())
}

func (c *cluster) endpoint() (endpoint, error) {
	password, err := os.ReadFile(c.passwordPath())
	if err != nil {
		return endpoint{}, err
	}
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return endpoint{}, err
	}
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	return endpoint{
		args:    []string{"-h", "127.0.0.1", "-p", port},
		url:     fmt.Sprintf("postgres://%s:%s@127.0.0.1:%s/postgres?sslmode=disable", superuser, password, port),
		release: func() error { return nil },
	}, free.Close()
}
