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
	direct  string // for making and dropping them
	url     string // for tests
	replica string
}

var (
	shared   = sync.OnceValues(startShared)
	stops    []func() error
	replicas sync.Map // from the URL of a database to its URL on the standby
)

// Citus reports whether the databases of [URL] are on Citus.
func Citus() bool { return os.Getenv(citusVar) != "" }

func startShared() (s server, err error) {
	if s.direct = os.Getenv(externalVar); s.direct == "" {
		if s.direct, err = startForAll(nil); err != nil {
			return s, err
		}
	}
	switch s.url = s.direct; os.Getenv(topologyVar) {
	case "":
	case "standby":
		s.replica, err = startForAll(func(dir string) error { return copyCluster(s.direct, dir) })
	case "pgbouncer":
		var stop func() error
		if s.url, stop, err = startPooler(s.direct); err == nil {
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

// onEachNode runs a statement about a database, which Citus does not pass on to its workers.
func (s server) onEachNode(sql string) error {
	if err := execute(s.direct, sql); err != nil || !Citus() {
		return err
	}
	return execute(s.direct, `DO $do$ BEGIN ASSERT (SELECT bool_and(success) FROM run_command_on_workers($$`+sql+`$$)); END $do$`)
}
