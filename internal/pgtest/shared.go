package pgtest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// The settings that choose what the databases of [URL] are on.
const (
	externalVar = "AUDITAPI_TEST_DATABASE_URL"   // a server to use, in place of a new one
	topologyVar = "AUDITAPI_TEST_TOPOLOGY"       // standby or pgbouncer
	citusVar    = "AUDITAPI_TEST_CITUS_TEMPLATE" // a database on each node of that server, in which Citus is set up
)

// A server is where [URL] makes databases.
type server struct {
	nodes   []string // for making and dropping them: the server itself, and then its workers
	url     string   // for tests
	replica string
}

// A database is one that [URL] has made, by its other URLs.
type database struct {
	nodes   []string
	replica string
}

var (
	shared    = sync.OnceValues(startShared)
	stops     []func() error
	databases sync.Map // from a URL to its database
)

// Citus reports whether the databases of [URL] are on Citus.
func Citus() bool { return os.Getenv(citusVar) != "" }

func startShared() (s server, err error) {
	direct := os.Getenv(externalVar)
	if direct == "" {
		if direct, err = startForAll(nil); err != nil {
			return s, err
		}
	}
	if s.nodes = []string{direct}; Citus() {
		if s.nodes, err = nodesOf(direct); err != nil {
			return s, err
		}
	}
	switch s.url = direct; os.Getenv(topologyVar) {
	case "":
	case "standby":
		s.replica, err = startForAll(func(dir string) error { return copyCluster(direct, dir) })
	case "pgbouncer":
		var stop func() error
		if s.url, stop, err = startPooler(direct); err == nil {
			stops = append(stops, stop)
		}
	default:
		err = fmt.Errorf("%s must be standby or pgbouncer", topologyVar)
	}
	return s, err
}

// startForAll starts a server that lasts until the tests end, in a folder that prepare may fill.
func startForAll(prepare func(dir string) error) (url string, err error) {
	dir, remove, err := scratchDir()
	if err != nil {
		return "", err
	}
	stops = append(stops, remove)
	if prepare != nil {
		if err := prepare(dir); err != nil {
			return "", err
		}
	}
	running, err := start(dir, nil)
	if err != nil {
		return "", err
	}
	stops = append(stops, running.Stop)
	return running.URL(), nil
}

func stopShared() (err error) {
	for _, stop := range slices.Backward(stops) {
		err = errors.Join(err, stop())
	}
	return err
}

// onEachNode runs a statement about a database, which Citus does not pass on. The coordinator comes last.
func (s server) onEachNode(sql string) error {
	for _, node := range slices.Backward(s.nodes) {
		if err := execute(node, sql); err != nil {
			return err
		}
	}
	return nil
}

// drop removes a database, first from the coordinator, which would go on connecting to its workers. Citus may
// still be starting a session of its own there, which makes a try fail.
func (s server) drop(name string) (err error) {
	for _, node := range s.nodes {
		for range 3 {
			if err = execute(node, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"); err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
