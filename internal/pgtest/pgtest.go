// Package pgtest gives tests a real PostgreSQL.
//
// URL gives a test an empty database on a server that its test binary shares.
// Start gives it a server of its own, to crash. A test that cannot have what it
// asks for fails; it never skips. A package that calls URL needs
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
package pgtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/localpg"
)

var (
	inMain    bool
	installed = sync.OnceValues(func() (string, error) { return localpg.Installed(context.Background()) })
)

// Main runs the tests, removes the shared server, and exits.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is Main for a TestMain that has more to do: it returns the exit code.
func Run(m *testing.M) int {
	inMain = true
	code := m.Run()
	if err := stopShared(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return max(code, 1)
	}
	return code
}

// URL returns the URL of a new, empty database, which is dropped when the test
// ends. The settings in shared.go choose the server that it is on.
func URL(tb testing.TB) string {
	tb.Helper()
	return copyOf(tb, cmp.Or(os.Getenv(citusVar), "template0"))
}

// copyOf is [URL] for a copy of the named database.
func copyOf(tb testing.TB, template string) string {
	tb.Helper()
	s, name := sharedServer(tb), newName()
	made := databaseOn(tb, s.url, name)
	check(tb, s.onEachNode("CREATE DATABASE "+name+" TEMPLATE "+template))
	tb.Cleanup(func() { check(tb, s.drop(name)) })
	var d database
	for _, node := range s.nodes {
		d.nodes = append(d.nodes, databaseOn(tb, node, name))
	}
	if s.replica != "" {
		d.replica = databaseOn(tb, s.replica, name)
	}
	databases.Store(made, d)
	return made
}

func sharedServer(tb testing.TB) server {
	tb.Helper()
	if !inMain {
		tb.Fatal("pgtest: this package needs func TestMain(m *testing.M) { pgtest.Main(m) }")
	}
	s, err := shared()
	check(tb, err)
	return s
}

func newName() string { return "auditapi_test_" + strings.ToLower(rand.Text()) }

// databaseOn returns the URL of a database on the server that another URL leads to.
func databaseOn(tb testing.TB, server, name string) string {
	tb.Helper()
	u, err := url.Parse(server)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") || u.Query().Has("dbname") {
		tb.Fatalf("pgtest: %s must have the form postgres://user@host/database", externalVar)
	}
	u.Path = "/" + name
	return u.String()
}

// Tool returns the path of one of PostgreSQL's programs, such as pg_dump or psql.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	bin, err := installed()
	check(tb, err)
	return filepath.Join(bin, name)
}

func execute(server, sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal("pgtest: ", err)
	}
}
