package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	for name, target := range map[string]string{
		"getCheckpoint": "/v1/checkpoint", "getConsistencyProof": "/v1/checkpoint/consistency?old_size=1", "getPublicKey": "/v1/public-key",
	} {
		routes[name] = route{request: func(event) harness.Request { return get(target) }, needs: "read", apart: true}
	}
	routes["getEventProof"] = route{
		request: func(e event) harness.Request { return get("/v1/events/" + e["id"] + "/proof") },
		needs:   "read", otherTenant: 404, outsidePin: 404,
	}
}

// An auditor holds a client and the tenant's public key.
type auditor struct {
	*client.Client
	t         *testing.T
	publicKey string
}

func (f *fixture) auditor(key string) auditor {
	f.t.Helper()
	c, err := client.New(f.server.URL, key)
	a := auditor{Client: c, t: f.t}
	a.holds(err)
	a.publicKey, err = c.PublicKey(f.t.Context())
	a.holds(err)
	return a
}

func (a auditor) holds(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a auditor) checkpoint() client.Checkpoint {
	a.t.Helper()
	c, err := a.Checkpoint(a.t.Context(), a.publicKey)
	a.holds(err)
	return c
}

func (a auditor) prove(e event, under client.Checkpoint, options ...client.ReadOption) client.Proof {
	a.t.Helper()
	p, err := a.Prove(a.t.Context(), uuid.MustParse(e["id"]), under, options...)
	a.holds(err)
	return p
}

func TestEventsAreProvedUnderEveryCheckpoint(t *testing.T) {
	f := start(t)
	a := f.auditor(f.key)
	checkpoints := []client.Checkpoint{a.checkpoint()}
	for _, n := range []int{1, 254, 1, 1, 400} {
		f.add(f.events(n)...)
		later, err := a.CheckpointAfter(t.Context(), checkpoints[f.IntN(len(checkpoints))])
		if a.holds(err); later.Size() != int64(len(f.log)) {
			t.Fatalf("the checkpoint of %d events has size %d", len(f.log), later.Size())
		}
		checkpoints = append(checkpoints, later)
	}
	for _, under := range checkpoints[1:] {
		for _, i := range []int64{0, under.Size() - 1, f.Int64N(under.Size()), f.Int64N(under.Size())} {
			p := a.prove(f.log[i], under, client.WithRestricted())
			served, err := a.Event(t.Context(), p.Event.ID, client.WithFields("standard", "restricted"))
			if a.holds(err); !reflect.DeepEqual(p.Event, served) {
				t.Errorf("proved %+v, but served %+v", p.Event, served)
			}
		}
	}
	last := "/v1/events/" + f.log[len(f.log)-1]["id"] + "/proof"
	f.refused(get(last+"?as_of=5"), "invalid_parameter", "later checkpoint")
	f.refused(get(last+"?fields=raw"), "invalid_parameter", "fields")
	f.refused(get("/v1/checkpoint?as_of=9999"), "invalid_parameter", "beyond")
	f.refused(get("/v1/checkpoint/consistency"), "invalid_parameter", "old_size")
	f.refused(get("/v1/checkpoint/consistency?old_size=7&as_of=6"), "invalid_parameter", "old_size")
	f.refused(get("/v1/checkpoint/consistency?old_size=9999"), "log_rewound", "rewound")
}

// This follows docs/evidence.md, and uses none of the product's code.
func TestAProofCanBeCheckedByTheManual(t *testing.T) {
	f := start(t)
	f.add(f.events(300)...)
	id := uuid.NewString()
	call[receipt](f.caller, post("/v1/events", []byte(`{"id":"`+id+`","timestamp":"2026-03-04T09:15:02Z","activity_type":"<\u00e9\u2028>",
		"context":{"a":1e400,"a":"\u0041","seq":1},"actor":{"name":"Zo\u00eb \"Z\""},"raw":[1.0, "\/"]}`)))
	a := f.auditor(f.key)
	var p struct {
		Event      jsontext.Value            `json:"event"`
		Hash       []byte                    `json:"restricted_hash"`
		Salt       []byte                    `json:"salt"`
		Restricted map[string]jsontext.Value `json:"restricted"`
		Checkpoint string                    `json:"checkpoint"`
		Hashes     []tlog.Hash               `json:"hashes"`
	}
	a.holds(json.Unmarshal(f.Get("/v1/events/"+id+"/proof?restricted=true").Body, &p, jsontext.AllowDuplicateNames(true)))
	if served := f.Get("/v1/events/" + id).Body; string(served) != string(p.Event)+"\n" {
		t.Errorf("the proof has %s, but the event is served as %s", p.Event, served)
	}

	name, raw := p.Restricted["actor.name"], p.Restricted["raw"]
	salted := append(binary.BigEndian.AppendUint32(append(p.Salt, 23), uint32(len(name)-2)), name[1:len(name)-1]...)
	salted = append(binary.BigEndian.AppendUint32(append(salted, 27), uint32(len(raw))), raw...)
	if sum := sha256.Sum256(salted); !bytes.Equal(sum[:], p.Hash) {
		t.Errorf("the restricted values hash to %x, not %x", sum, p.Hash)
	}

	cut := bytes.LastIndex(p.Event, []byte(`,"seq":`))
	assigned := decode[struct {
		Seq int64     `json:"seq"`
		At  time.Time `json:"received_at"`
	}](t, append([]byte("{"), p.Event[cut+1:]...))
	digest := sha256.Sum256(fmt.Appendf(nil, "%s%s}", p.Hash, p.Event[:cut]))
	record := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(digest[:], uint64(assigned.Seq)), uint64(assigned.At.UnixMicro()))

	key, err := note.NewVerifier(a.publicKey)
	a.holds(err)
	signed, err := note.Open([]byte(p.Checkpoint), note.VerifierList(key))
	a.holds(err)
	lines := strings.Split(signed.Text, "\n")
	root, err := tlog.ParseHash(lines[2])
	if a.holds(err); lines[0] != key.Name()+"/events" || lines[1] != "301" {
		t.Errorf("the checkpoint is %q", signed.Text)
	}
	a.holds(tlog.CheckRecord(p.Hashes, 301, root, assigned.Seq-1, tlog.RecordHash(record)))
}

func TestASavedProofHoldsOnlyAsItIs(t *testing.T) {
	f := start(t)
	e := f.plain(event{"activity_type": "PAID", "actor.name": "Ann", "raw": "17"})
	f.add(f.full(), e, f.full())
	a, stranger := f.auditor(f.key), f.auditor(f.site.Key("other", "read"))
	saved := string(a.prove(e, a.checkpoint(), client.WithRestricted()).JSON)
	if p, err := client.OpenProof([]byte(saved), a.publicKey); err != nil || p.Event.Actor.Name != "Ann" {
		t.Errorf("OpenProof = %+v, %v", p.Event, err)
	}
	for old, forged := range map[string]string{
		`PAID`: `VOID`, `"Ann"`: `"Bob"`, `"seq":2`: `"seq":1`, `"received_at":"2`: `"received_at":"1`, `,"raw":17`: ``, `"raw":17`: `"raw":17,"x":1`,
		`\n3\n`: `\n4\n`, `"hashes":[`: `"hashes":[],"x":[`, `,"seq":2`: `,"error_code":"E","seq":2`,
	} {
		if _, err := client.OpenProof([]byte(strings.Replace(saved, old, forged, 1)), a.publicKey); !errors.Is(err, client.ErrUnproven) {
			t.Errorf("with %s for %s: %v", forged, old, err)
		}
	}
	if _, err := client.OpenProof([]byte(saved), stranger.publicKey); !errors.Is(err, client.ErrUnproven) {
		t.Errorf("with another tenant's key: %v", err)
	}
}

func TestEvidenceRespectsKeys(t *testing.T) {
	f := start(t)
	e := f.plain(event{"actor.id": "u-7", "actor.name": "Secret Name"})
	f.add(e, f.full())
	target, records := "/v1/events/"+e["id"]+"/proof", len(f.all("log=system&activity_type=restricted_read"))

	pinned := f.auditor(f.site.Key("acme", "read", "actor_id=u-7"))
	if p := pinned.prove(e, pinned.checkpoint()); bytes.Contains(p.JSON, []byte("Secret")) || bytes.Contains(p.JSON, []byte(`"salt"`)) {
		t.Errorf("a standard proof has more than the standard fields: %s", p.JSON)
	}
	reader := f.newKey("acme", "read")
	reader.refused(get(target+"?restricted=true"), "forbidden", "restricted")
	reader.refused(get("/v1/checkpoint?log=system"), "forbidden", "admin")
	reader.refused(get("/v1/checkpoint/consistency?log=system&old_size=1"), "forbidden", "admin")
	f.Get(target + "?restricted=true")
	if got := len(f.all("log=system&activity_type=restricted_read")) - records; got != 1 {
		t.Errorf("one proof with restricted values left %d records", got)
	}

	admin := f.auditor(f.key)
	system, err := admin.Checkpoint(t.Context(), admin.publicKey, client.WithLog("system"))
	admin.holds(err)
	admin.prove(f.all("log=system")[0], system)
	elsewhere := startOn(t, harness.Migrated(t))
	origins := map[string]bool{
		admin.checkpoint().Origin(): true, system.Origin(): true,
		f.auditor(f.site.Key("other", "read")).checkpoint().Origin(): true, elsewhere.auditor(elsewhere.key).checkpoint().Origin(): true,
	}
	if len(origins) != 4 {
		t.Errorf("four logs have the origins %v", origins)
	}
}
