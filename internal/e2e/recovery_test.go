package e2e

import (
	"bytes"
	"encoding/hex"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/klauspost/compress/s2"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	stored "github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/pack"
	"github.com/auditapi/auditapi/internal/store"
)

// A recovery is an attempt on the restricted values of one event, by someone with a dump, the secret and
// the source code.
type recovery struct {
	key    *keyring.TenantKey
	dump   []byte
	values [][]byte // every binary value of every table
	uuids  []string
}

var (
	byteaPattern = regexp.MustCompile(`\\x([0-9a-f]+)`)
	uuidPattern  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

func newRecovery(t *testing.T, site *harness.Site) recovery {
	t.Helper()
	r := recovery{dump: dump(t, site)}
	for _, match := range byteaPattern.FindAllSubmatch(r.dump, -1) {
		value, _ := hex.DecodeString(string(match[1]))
		r.values = append(r.values, value)
	}
	r.uuids = uuidPattern.FindAllString(string(r.dump), -1)

	restored := restore(t, r.dump)
	st, err := store.Open(t.Context(), restored.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	ring, err := keyring.Open(t.Context(), st.Pool(), harness.Secret)
	if err == nil {
		r.key, err = ring.Unwrap("acme", scalar[[]byte](t, restored, `SELECT wrapped_key FROM tenants WHERE name = 'acme'`))
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// ways returns those by which the dump gives away an event's name or its session. The attempt even has the
// name's old ciphertext, as from a disk.
func (r recovery) ways(id, name, session string, oldCiphertext []byte) []string {
	found := map[string]bool{}
	note := func(way string, works bool) {
		if works {
			found[way] = true
		}
	}
	hash := r.key.Blind([]byte(session))
	note("in clear", holds(r.dump, name) || holds(r.dump, session))
	note("session hash", holds(r.dump, string(hash)))
	for _, value := range r.values {
		note("in clear", bytes.Contains(value, pack.Append(nil, []byte(name))))
		note("session hash", bytes.Contains(value, pack.Append(nil, hash)))
		note("ciphertext", bytes.Contains(value, oldCiphertext))
		for i := 0; i+12 <= len(value); i++ {
			e := stored.Event{ID: uuid.MustParse(id), Salt: value[i : i+12]}
			e.Values[stored.ActorName] = oldCiphertext
			note("salt", r.key.Open(&e) == nil && string(e.Values[stored.ActorName]) == name)
		}
		for _, owner := range r.uuids {
			piece, _ := r.key.Cipher("report "+owner).Open(nil, nil, value, make([]byte, 8))
			text, _ := s2.Decode(nil, piece)
			note("report result", holds(text, name))
			run := uuid.MustParse(owner)
			state, _ := r.key.Cipher("extracts").Open(nil, nil, value, run[:])
			note("report state", holds(state, name) || holds(state, session))
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// keptRun returns the path of the result of a run that has succeeded.
func (f *fixture) keptRun(scope string) string {
	f.t.Helper()
	run := f.order(ordering(`{"resource":"events","format":"ndjson","fields":["restricted"],"scope":` + scope + `}`))
	return f.ended(run, "succeeded").path("/result")
}

func TestAnErasedValueCannotBeRecoveredFromANewDumpAndTheSecret(t *testing.T) {
	f := start(t)
	const name, session = private + "name", private + "session"
	e := f.plain(event{"actor.id": "u", "actor.name": name, "actor.context": `{"session_id":"` + session + `"}`})
	f.add(e, f.full().with(event{"actor.id": "v"}))
	whole, unrelated := f.keptRun(`{}`), f.keptRun(`{"actor_id":["v"]}`)
	f.keptRun(`{"session_id":["` + session + `"]}`)
	f.all("session_id=" + session + "&fields=" + everyField)
	f.awaitTallies()
	ciphertext := scalar[[]byte](t, f.site, `SELECT actor_name FROM events WHERE id = '`+e["id"]+`'`)

	want := []string{"ciphertext", "report result", "report state", "salt", "session hash"}
	if ways := newRecovery(t, f.site).ways(e["id"], name, session, ciphertext); !slices.Equal(ways, want) {
		t.Fatalf("before the erasure the attempt succeeds by %q, want %q", ways, want)
	}
	execute(t, connect(t, f.site.DatabaseURL), `ANALYZE events`, `ANALYZE`)
	f.erase(`{"actor_id":"u"}`)
	f.append(e)
	if ways := newRecovery(t, f.site).ways(e["id"], name, session, ciphertext); len(ways) > 0 {
		t.Errorf("after the erasure the attempt succeeds by %q", ways)
	}
	if n := onEachNode(t, f.site, `SELECT count(*) FROM pg_stats WHERE attname IN ('salt', 'session')`); n > 0 {
		t.Errorf("the planner keeps %d samples of salts and sessions", n)
	}
	if gone, kept := f.Get(whole), f.Get(unrelated); gone.Status != http.StatusGone || kept.Status != http.StatusOK {
		t.Errorf("the result with the value gives %v, and one without it %v", gone, kept)
	}
}

func TestAnErasureReachesAResultThatOutlivedItsEvents(t *testing.T) {
	a := startArchiving(t)
	a.add(a.full().with(event{"actor.id": "u"}), a.full().with(event{"actor.id": "v"}))
	whole, unrelated := a.keptRun(`{}`), a.keptRun(`{"actor_id":["v"]}`)
	a.expire()
	a.purge()
	a.serveArchive()
	a.erase(`{"actor_id":"u"}`)
	if gone, kept := a.Get(whole), a.Get(unrelated); gone.Status != http.StatusGone || kept.Status != http.StatusOK {
		t.Errorf("the result with the value gives %v, and one without it %v", gone, kept)
	}
}
