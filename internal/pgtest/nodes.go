package pgtest

import (
	"context"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Direct returns a URL of the same database that passes no pooler, for a test that needs a session.
func Direct(databaseURL string) string { return Nodes(databaseURL)[0] }

// Nodes returns a database's URL on each server that has it: the primary or coordinator, and then any workers.
func Nodes(databaseURL string) []string {
	return known(databaseURL).nodes
}

func known(databaseURL string) database {
	value, _ := databases.Load(databaseURL)
	if d, ok := value.(database); ok {
		return d
	}
	return database{nodes: []string{databaseURL}}
}

// PlainURL is [URL] for a test about the plans of one PostgreSQL. Under a setting that would give it anything
// else, it starts a server for the test.
func PlainURL(tb testing.TB) string {
	tb.Helper()
	if !plain() {
		return Start(tb, nil).URL()
	}
	return URL(tb)
}

// Replace drops a database of [URL], whoever is connected to it, and gives its name to another.
func Replace(tb testing.TB, databaseURL, otherURL string) {
	tb.Helper()
	s, err := shared()
	check(tb, err)
	name, other := nameOf(tb, databaseURL), nameOf(tb, otherURL)
	check(tb, s.drop(name))
	check(tb, s.onEachNode("ALTER DATABASE "+other+" ALLOW_CONNECTIONS false")) // or Citus's own session would come back
	check(tb, s.onEachNode(endSessions(other)+"; "+
		"ALTER DATABASE "+other+" RENAME TO "+name+"; ALTER DATABASE "+name+" ALLOW_CONNECTIONS true"))
}

func nameOf(tb testing.TB, databaseURL string) string {
	u, err := url.Parse(databaseURL)
	check(tb, err)
	return strings.TrimPrefix(u.Path, "/")
}

// nodesOf returns the URL of a coordinator of Citus, and the same for each of its workers.
func nodesOf(coordinator string) ([]string, error) {
	u, err := url.Parse(coordinator)
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, u.String())
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	nodes, port := []string{coordinator}, ""
	rows, _ := conn.Query(ctx, `SELECT node_name, node_port::text FROM citus_get_active_worker_nodes() ORDER BY 1, 2`)
	_, err = pgx.ForEachRow(rows, []any{&u.Host, &port}, func() error {
		u.Host = net.JoinHostPort(u.Host, port)
		nodes = append(nodes, u.String())
		return nil
	})
	return nodes, err
}
