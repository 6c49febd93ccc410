//go:build unix

package localpg

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	port       = "5432" // only a part of the socket's name
	socketName = ".s.PGSQL." + port
	// maxSocketPath is the limit of macOS and the BSDs; Linux allows four bytes more.
	maxSocketPath = 103
)

// authArgs trusts whoever reaches the socket, which lies in the closed data folder.
func (c *cluster) authArgs() ([]string, error) {
	return []string{"--auth-local=trust", "--auth-host=reject"}, nil
}

// endpoint has PostgreSQL name its socket relative to the data folder, so that on
// its side no path is too long or needs quoting.
func (c *cluster) endpoint() (endpoint, error) {
	host, release, err := c.socketDir()
	return endpoint{
		args: []string{"-h", "", "-p", port, "-k", ".", "-c", "unix_socket_permissions=0700"},
		// libpq does not read "+" as a space.
		url: fmt.Sprintf("postgres://%s@/postgres?host=%s&port=%s&sslmode=disable",
			superuser, strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(host)), port),
		release: release,
	}, err
}

// socketDir returns a name for the data folder that clients can use as their host:
// its own, or a link to it if that is too long or would be read as a list.
func (c *cluster) socketDir() (dir string, release func() error, err error) {
	if len(filepath.Join(c.data(), socketName)) <= maxSocketPath && !strings.Contains(c.data(), ",") {
		return c.data(), func() error { return nil }, nil
	}
	links := fmt.Sprintf("/tmp/auditapi-%d", os.Geteuid()) // TMPDIR can be too long itself
	if err := os.Mkdir(links, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", nil, err
	}
	if info, err := os.Lstat(links); err != nil || !info.IsDir() || info.Mode().Perm() != 0o700 || owner(info) != os.Geteuid() {
		return "", nil, fmt.Errorf("the socket in %s needs a shorter name, and %s is not a private folder of this user: "+
			"remove that, or use a folder with a short path", c.data(), links)
	}
	sum := sha256.Sum256([]byte(c.data()))
	link := filepath.Join(links, fmt.Sprintf("%x", sum[:16]))
	if err := os.Symlink(c.data(), link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", nil, err
	}
	return link, func() error { return os.RemoveAll(link) }, nil
}

func (c *cluster) listening(ctx context.Context) bool {
	dir, _, err := c.socketDir()
	if err != nil {
		return false
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, socketName))
	return err == nil && conn.Close() == nil
}
