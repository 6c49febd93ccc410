//go:build unix

// Package torture checks auditapi's promises while its servers, its database and the links between them fail.
//
// Clients write, read, purge and erase through two servers, and every answer is compared with a model of what
// they sent. The model takes two things from the product: the seq of each event, which must agree with every
// acknowledgement, and the system log, whose purges and erasures must be ones that the clients allowed.
//
// Each event is written under a legal hold on its era, which is released only when its writer has stopped
// resending it and the model has its seq. So the model is exact however long a fault lasts, and a purge of an
// event that the model has not seen is itself a broken promise.
package torture

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var (
	seed     = flag.Uint64("seed", 1, "decides what is written, what is read and which faults come")
	duration = flag.Duration("duration", 15*time.Second, "how long the faults go on")
)

const (
	// roundTime bounds memory and disk: the system log is never purged, so each round has a new database.
	roundTime = 5 * time.Minute
	// patience bounds every wait, so that a hang fails with a message. No test passes by being quick.
	patience = 2 * time.Minute
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestPromisesHoldThroughFaults(t *testing.T) {
	began, total := time.Now(), newFigures()
	rounds := (*duration-1)/roundTime + 1
	for n := range uint64(rounds) {
		if !t.Run(fmt.Sprint("round ", n+1), func(t *testing.T) { play(t, n, *duration/rounds, total) }) {
			break
		}
	}
	t.Logf("seed %d, %v:\n%v", *seed, time.Since(began).Round(time.Second), total)
}

// A round is one installation, its clients and the model of its log.
type round struct {
	*cluster
	model *model
	// Requests end with ctx, which ends at the first failure. Clients start nothing new once running has ended.
	ctx, running context.Context
	admin        *user
}

func play(t *testing.T, n uint64, length time.Duration, total *figures) {
	ctx, abort := context.WithCancelCause(t.Context())
	running, stop := context.WithCancel(ctx)
	seen := newFigures()
	r := &round{cluster: startCluster(t, seen, abort), ctx: ctx, running: running}
	var clients sync.WaitGroup
	defer func() {
		if err := context.Cause(ctx); err != nil {
			t.Error(err)
		}
		abort(nil)
		clients.Wait()
		total.addAll(seen)
	}()

	var streams uint64
	newUser := func(can string, pins ...string) *user {
		streams++
		return r.newUser(rand.New(rand.NewPCG(*seed, n<<8|streams)), can, pins...)
	}
	const all = "read,write,restricted,export,admin"
	r.admin = newUser(all)
	r.model = newModel(r.admin.Client, seen)
	r.admin.must(r.admin.setRetention())
	jobs := map[*user]func(*user) error{newUser("read", "actor_id="+name("u", 0)): (*user).readPinned}
	for _, job := range []func(*user) error{
		(*user).writeOne, (*user).writeBatch, (*user).writeBatch, (*user).walk, (*user).walk, (*user).walkEntities, (*user).count,
		(*user).followKept, (*user).followAll, (*user).report, (*user).turnEra, (*user).erase,
	} {
		jobs[newUser(all)] = job
	}
	for u, job := range jobs {
		clients.Go(func() {
			for running.Err() == nil {
				u.must(job(u))
			}
		})
	}

	r.proxy.arm(announcing, afterCommit)
	for end := time.Now().Add(length); ctx.Err() == nil; r.admin.breakSomething() {
		if lacking := seen.lacking(); time.Now().After(end) && lacking == nil {
			break
		} else if time.Since(end) > patience {
			r.fail(fmt.Errorf("too little happened: no %s", strings.Join(lacking, "; no ")))
		}
	}
	stop()
	clients.Wait()
	r.proxy.disarm()
	if ctx.Err() == nil {
		r.admin.must(r.admin.purgeAll())
		r.admin.must(r.admin.readEverything())
		r.stop()
	}
}

// A user has a key and a random stream of its own, and is one goroutine.
type user struct {
	*round
	*client.Client
	*rand.Rand
	key string
}

func (r *round) newUser(random *rand.Rand, can string, pins ...string) *user {
	key := r.site.Key("acme", can, pins...)
	return &user{round: r, Client: r.connect(key), Rand: random, key: key}
}

func (u *user) must(err error) {
	if err != nil {
		u.fail(err)
	}
}

// rest paces a client. It waits for up to the given time, and less if the round is ending.
func (u *user) rest(most time.Duration) {
	select {
	case <-time.After(most/2 + time.Duration(u.Int64N(int64(most/2)))):
	case <-u.running.Done():
	}
}

func (u *user) oneIn(n int) bool { return u.IntN(n) == 0 }

func pick[T any](u *user, choices ...T) T { return choices[u.IntN(len(choices))] }

// figures counts what has happened. It is safe for concurrent use.
type figures struct {
	mu     sync.Mutex
	counts map[string]int
}

func newFigures() *figures { return &figures{counts: map[string]int{}} }

// required is what a round must have seen for its passing to mean anything. It goes on until it has.
var required = []string{
	"events acknowledged", "events acknowledged as duplicates", "events purged", "events that a hold kept from a purge",
	"erased events read", "events followed", "restricted events found on record",
	"walks by seq", "walks by timestamp", "walks by -timestamp", "walks of entities", "walks resumed", "counts", "report runs",
	"faults: server killed", "faults: server frozen", "faults: PostgreSQL restarted", "faults: PostgreSQL killed",
	"faults: cut before COMMIT", "faults: cut after COMMIT",
	"merges", "faults: server killed in a merge", "faults: PostgreSQL killed in a merge",
}

func (f *figures) add(what string, n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.counts[what] += n
}

func (f *figures) snapshot() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.counts)
}

func (f *figures) addAll(other *figures) {
	for what, n := range other.snapshot() {
		f.add(what, n)
	}
}

func (f *figures) lacking() (whats []string) {
	counts := f.snapshot()
	for _, what := range required {
		if counts[what] == 0 {
			whats = append(whats, what)
		}
	}
	return whats
}

func (f *figures) String() string {
	var text strings.Builder
	counts := f.snapshot()
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "%9d  %s\n", counts[what], what)
	}
	return text.String()
}
