package e2e

import (
	"bytes"
	"encoding/hex"
	"errors"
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
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/store"
)

// A recovery is an attempt on what has been erased or purged, by someone with a dump, the secret and the source code.
type recovery struct {
	key     *keyring.TenantKey
	dump    []byte
	values  [][]byte // every binary value of every table
	uuids   []string
	events  []stored.Event // of every segment of both logs, decrypted
	orphans int            // chunks that are of no segment or index, and that the key would open too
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
	_, r.key = openStore(t, restored, "acme")
	r.events = append(storedEvents(t, restored, "acme", "events"), storedEvents(t, restored, "acme", "system")...)
	r.orphans = orphans(t, restored)
	return r
}

// openStore opens a site's database with the server's own code and the secret.
func openStore(t *testing.T, site *harness.Site, tenant string) (st *store.Store, key *keyring.TenantKey) {
	t.Helper()
	st, err := store.Open(t.Context(), site.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(st.Close)
	ring, err := keyring.Open(t.Context(), st.Pool(), harness.Secret)
	if err == nil {
		key, err = ring.Unwrap(tenant, scalar[[]byte](t, site, `SELECT wrapped_key FROM tenants WHERE name = '`+tenant+`'`))
	}
	if err != nil {
		t.Fatal(err)
	}
	return st, key
}

// storedEvents returns all that the segments of a log hold, decrypted.
func storedEvents(t *testing.T, site *harness.Site, tenant, log string) (events []stored.Event) {
	t.Helper()
	st, key := openStore(t, site, tenant)
	id := store.LogOf(scalar[int32](t, site, `SELECT id FROM tenants WHERE name = '`+tenant+`'`), log)
	err := st.Log(id, key).Inspect(t.Context(), func(in *store.Inspection) error {
		for _, s := range in.Segments {
			sound, err := in.ReadSegment(t.Context(), s, func(v segment.View) {
				for row := range v.Rows() {
					events = append(events, stored.Event{})
					v.ReadEvent(row, stored.All, &events[len(events)-1])
				}
			})
			if err != nil || !sound || in.Faults != nil {
				return errors.Join(err, segment.ErrDamaged)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatalf("the %s log of %s: %v", log, tenant, err)
	}
	return events
}

// shows reports whether the dump has a text, in clear or in a segment.
func (r recovery) shows(text string) bool {
	return holds(r.dump, text) || slices.ContainsFunc(r.events, func(e stored.Event) bool {
		return bytes.Contains(e.AppendJSON(slices.Clip(e.Session), stored.Projection{Fields: stored.All}), []byte(text))
	})
}

// saltOf returns that of a stored event, with which a guess at its restricted values can be tested against its leaf.
func (r recovery) saltOf(id string) []byte {
	return r.events[slices.IndexFunc(r.events, func(e stored.Event) bool { return e.ID.String() == id })].Salt
}

// ways returns those by which the dump gives away an event's name, its session or its salt.
func (r recovery) ways(id, name, session string, salt []byte) []string {
	found := map[string]bool{}
	note := func(way string, works bool) {
		if works {
			found[way] = true
		}
	}
	note("in clear", holds(r.dump, name) || holds(r.dump, session) || holds(r.dump, string(salt)))
	note("orphans", r.orphans > 0)
	note("segment", r.shows(name) || r.shows(session))
	note("session hash", r.shows(string(r.key.Blind([]byte(session)))))
	for _, e := range r.events {
		note("salt", bytes.Equal(e.Salt, salt))
		if other := (stored.Event{ID: uuid.MustParse(id)}); e.Seed != nil && e.ID != other.ID {
			other.SetSeed(e.Seed)
			note("a neighbour's seed", bytes.Equal(other.Salt, salt))
		}
	}
	for _, value := range r.values {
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
	before := newRecovery(t, f.site)
	salt := before.saltOf(e["id"])

	want := []string{"a neighbour's seed", "report result", "report state", "salt", "segment", "session hash"}
	if ways := before.ways(e["id"], name, session, salt); !slices.Equal(ways, want) {
		t.Fatalf("before the erasure the attempt succeeds by %q, want %q", ways, want)
	}
	execute(t, connect(t, f.site.DatabaseURL), `ANALYZE`)
	f.erase(`{"actor_id":"u"}`)
	f.append(e)
	if ways := newRecovery(t, f.site).ways(e["id"], name, session, salt); len(ways) > 0 {
		t.Errorf("after the erasure the attempt succeeds by %q", ways)
	}
	if n := onEachNode(t, f.site, `SELECT count(*) FROM pg_stats WHERE tablename LIKE 'chunks%' AND attname = 'data'`); n > 0 {
		t.Errorf("the planner keeps %d samples of chunks", n)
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
