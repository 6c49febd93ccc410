package pgtest

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Pooled returns the URL of the same database through a PgBouncer in transaction mode, which lasts for the test.
func Pooled(tb testing.TB, databaseURL string) string {
	tb.Helper()
	pooled, stop, err := startPooler(databaseURL)
	check(tb, err)
	tb.Cleanup(func() { check(tb, stop()) })
	return pooled
}

// Its few sessions are handed out in turn, so that whatever relies on a session fails soon.
const poolerSettings = `[databases]
* = host='%s' port=%d user='%s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
default_pool_size = 30
max_client_conn = 1000
server_idle_timeout = 5
server_login_retry = 0
log_connections = 0
log_disconnections = 0
`

func startPooler(databaseURL string) (pooled string, stop func() error, err error) {
	program, err := PgBouncer()
	if err != nil {
		return "", nil, err
	}
	to, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return "", nil, err
	}
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", nil, err
	}
	addr, _ := free.Addr().(*net.TCPAddr)
	dir, err := os.MkdirTemp("", "auditapi-pgbouncer-")
	if err != nil {
		return "", nil, errors.Join(err, free.Close())
	}
	settings := filepath.Join(dir, "pgbouncer.ini")
	cmd := exec.Command(program, "--quiet", settings)
	runBeside(cmd, to.Host)
	err = errors.Join(os.WriteFile(settings, fmt.Appendf(nil, poolerSettings, to.Host, to.Port, to.User, addr.Port), 0o644),
		os.Chmod(dir, 0o755), free.Close())
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	stop = func() error {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
		return os.RemoveAll(dir)
	}
	pooled = (&url.URL{Scheme: "postgres", User: url.User(to.User), Host: addr.String(), Path: to.Database, RawQuery: "sslmode=disable"}).String()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err = execute(pooled, "SELECT"); err == nil {
			return pooled, stop, nil
		} else if time.Now().After(deadline) {
			return "", nil, errors.Join(err, stop())
		}
	}
}

// PgBouncer returns the path of that program, which Debian keeps out of an ordinary user's PATH.
func PgBouncer() (string, error) {
	if path, err := exec.LookPath("/usr/sbin/pgbouncer"); err == nil {
		return path, nil
	}
	return exec.LookPath("pgbouncer")
}
