package pgtest

import (
	"os"
	"sync"
	"testing"
)

// A Template is a database that is prepared once, and copied for each test. Copying takes a quarter of the work of
// migrating. The zero value is ready.
type Template struct{ name string }

// templates guards the name of each Template, and what they add to stops.
var templates sync.Mutex

// URL is [URL] for a database on which prepare has run. Every call must pass a prepare that does the same.
//
// Under a setting for a standby, a pooler or Citus there are no copies. prepare then runs for each test, so that it is
// itself tested there.
func (t *Template) URL(tb testing.TB, prepare func(databaseURL string)) string {
	tb.Helper()
	if plain() {
		return copyOf(tb, t.prepared(tb, prepare))
	}
	made := URL(tb)
	prepare(made)
	return made
}

// prepared returns the name of t's database. If prepare ends its test, the next test tries again.
func (t *Template) prepared(tb testing.TB, prepare func(databaseURL string)) string {
	tb.Helper()
	templates.Lock()
	defer templates.Unlock()
	if t.name == "" {
		s, name := sharedServer(tb), newName()
		made := databaseOn(tb, s.url, name)
		check(tb, s.onEachNode("CREATE DATABASE "+name+" TEMPLATE template0"))
		stops = append(stops, func() error { return s.drop(name) })
		prepare(made)
		// PostgreSQL copies no database that has a session.
		check(tb, s.onEachNode("ALTER DATABASE "+name+" ALLOW_CONNECTIONS false"))
		check(tb, s.onEachNode(endSessions(name)))
		t.name = name
	}
	return t.name
}

// plain reports whether the databases of [URL] are on one PostgreSQL, with nothing in front of it.
func plain() bool { return !Citus() && os.Getenv(topologyVar) == "" }

// endSessions returns the statement that ends a database's sessions, and waits for them to go.
func endSessions(name string) string {
	return "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '" + name + "'"
}
