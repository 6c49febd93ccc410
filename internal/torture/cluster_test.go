//go:build unix

package torture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// A cluster is two servers behind a load balancer, which reach one PostgreSQL through a proxy.
type cluster struct {
	t       *testing.T
	seen    *figures
	fail    func(error)
	pg      *pgtest.Instance
	proxy   *proxy
	site    *harness.Site // its commands go to the database directly
	servers [2]*harness.Server
	deck    []func(*user) // the faults that come next

	transport http.Transport
	hosts     [2]atomic.Pointer[string] // nil while a server is out of the rotation
	turn      atomic.Uint32
}

func startCluster(t *testing.T, seen *figures, fail func(error)) *cluster {
	c := &cluster{t: t, seen: seen, fail: fail, pg: pgtest.Start(t, map[string]string{"max_wal_size": "128MB"})}
	c.transport.MaxIdleConnsPerHost = 32
	c.site, c.proxy = harness.On(t, c.pg.URL()), startProxy(t, c.pg.URL(), seen, fail)
	c.site.Run("migrate")
	for i := range c.servers {
		c.serve(i)
	}
	return c
}

func (c *cluster) serve(i int) {
	c.servers[i] = c.site.With("DATABASE_URL="+c.proxy.urls[i]).Serve("--report-lease", "2s")
	c.hosts[i].Store(new(strings.TrimPrefix(c.servers[i].URL, "http://")))
}

func (c *cluster) connect(key string) *client.Client {
	// No request is given up while a frozen server has it, or it could be stored after its era has been purged.
	connected, err := client.New(c.servers[0].URL, key, client.WithRetryBudget(patience),
		client.WithHTTPClient(&http.Client{Transport: c, Timeout: patience}))
	if err != nil {
		c.t.Fatal(err)
	}
	return connected
}

// RoundTrip gives requests to the servers in turn, so that the pages of a walk come from both. No fault
// excuses a 500, or a restricted value in a refusal.
func (c *cluster) RoundTrip(req *http.Request) (*http.Response, error) {
	turn := c.turn.Add(1)
	host := c.hosts[turn%2].Load()
	for ; host == nil; turn++ {
		host = c.hosts[turn%2].Load()
	}
	req = req.Clone(req.Context())
	req.URL.Host, req.Host = *host, *host
	res, err := c.transport.RoundTrip(req)
	if err != nil {
		c.seen.add("requests that got no answer", 1)
		return nil, err
	}
	if c.seen.add(fmt.Sprint("requests that got ", res.StatusCode), 1); res.StatusCode < http.StatusBadRequest {
		return res, nil
	}
	body, err := io.ReadAll(res.Body)
	if err := errors.Join(err, res.Body.Close()); err != nil {
		return nil, err
	}
	if res.StatusCode == http.StatusInternalServerError || bytes.Contains(body, []byte(secret)) {
		c.fail(fmt.Errorf("%s %s: %s", req.Method, req.URL, body))
	}
	res.Body = io.NopCloser(bytes.NewReader(body))
	return res, nil
}

// breakSomething causes the next fault, repairs it, and gives the clients time to recover. Faults are dealt
// from a shuffled deck, so that each kind comes soon.
func (u *user) breakSomething() {
	if len(u.deck) == 0 {
		u.deck = []func(*user){
			(*user).killAnyServer, (*user).freezeServer, (*user).restartPostgres, (*user).killPostgres,
			(*user).killMergingServer, (*user).killMergingPostgres,
		}
		u.deck = slices.Concat(u.deck, u.deck[1:2])
		u.Shuffle(len(u.deck), func(i, j int) { u.deck[i], u.deck[j] = u.deck[j], u.deck[i] })
	}
	u.proxy.arm(appending, pick(u, beforeCommit, afterCommit))
	u.proxy.arm(pick(u, otherWrites...), pick(u, beforeCommit, afterCommit))
	u.rest(3 * time.Second)
	u.deck[0](u)
	u.deck = u.deck[1:]
}

func (u *user) killAnyServer() { u.killServer(u.IntN(2), func() {}) }

func (u *user) killMergingServer() {
	if i, release := u.catchMerge(); release != nil {
		u.killServer(i, release)
		u.seen.add("faults: server killed in a merge", 1)
	}
}

func (u *user) killMergingPostgres() {
	if _, release := u.catchMerge(); release != nil {
		u.pg.Kill()
		release()
		u.pg.Restart()
		u.seen.add("faults: PostgreSQL killed in a merge", 1)
	}
}

// catchMerge returns a server that is held up in the middle of a merge, unless the round ends first.
func (u *user) catchMerge() (server int, release func()) {
	a := u.proxy.waylay(u.oneIn(2))
	select {
	case server = <-a.caught:
		return server, func() { close(a.over) }
	case <-time.After(patience):
		u.fail(errors.New("no server merges"))
	case <-u.ctx.Done():
	}
	close(a.over)
	return 0, nil
}

// killServer calls dead before it starts the server again.
func (u *user) killServer(i int, dead func()) {
	u.hosts[i].Store(nil)
	u.servers[i].Kill()
	dead()
	u.searchOutput(u.servers[i])
	u.seen.add("faults: server killed", 1)
	u.rest(400 * time.Millisecond)
	u.serve(i)
}

// freezeServer keeps a server frozen until the other has stored an event, whatever locks the first has.
func (u *user) freezeServer() {
	i := u.IntN(2)
	host := u.hosts[i].Swap(nil)
	defer u.hosts[i].Store(host)
	defer u.servers[i].Freeze()()
	u.seen.add("faults: server frozen", 1)
	began := time.Now()
	if u.must(u.write(1)); time.Since(began) > 10*time.Second {
		u.seen.add("freezes that stalled a write for over 10 s", 1)
	}
	u.rest(time.Second)
}

func (u *user) restartPostgres() {
	u.pg.Restart()
	u.seen.add("faults: PostgreSQL restarted", 1)
}

func (u *user) killPostgres() {
	u.pg.Kill()
	u.pg.Restart()
	u.seen.add("faults: PostgreSQL killed", 1)
}

func (c *cluster) searchOutput(server *harness.Server) {
	if output := server.Output(); strings.Contains(output, secret) || strings.Contains(output, "panic") {
		c.fail(fmt.Errorf("the server at %s has printed a restricted value or a panic:\n%s", server.URL, output))
	}
}

// stop shuts the servers down and verifies what they leave.
func (c *cluster) stop() {
	c.transport.CloseIdleConnections()
	for _, server := range c.servers {
		server.Stop()
		c.searchOutput(server)
	}
	c.t.Logf("auditapi verify:\n%s", c.site.Run("verify"))
	c.seen.add("databases verified", 1)
}
