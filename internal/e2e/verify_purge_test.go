package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestVerifyTellsRecordedChangesFromTampering(t *testing.T) {
	f := start(t)
	// Seq 1 to 600 are due, and then every other one up to 620.
	events := times(700, func(i int) event {
		group := map[bool]string{true: "brief", false: "lasting"}[i < 600 || i < 620 && i%2 == 1]
		return f.full().with(event{"activity_group": group, "actor.id": fmt.Sprint("u-", i)})
	})
	for _, end := range []int{4, 5, 618, 619, 620, 659, 660, 700} { // a segment each
		f.add(events[len(f.log):end]...)
	}
	a := f.auditor(f.key)
	early, err := client.OpenCheckpoint(string(f.Get("/v1/checkpoint?as_of=300").Body), a.publicKey)
	a.holds(err)
	file := filepath.Join(t.TempDir(), "checkpoints")
	f.site.Run("verify", "--save", file)
	before := a.checkpoint()
	// A forger can take the hashes that it needs from proofs: the first in that of seq 620 is the leaf of 619.
	var of620, of659 struct {
		Path [][]byte `json:"hashes"`
	}
	a.holds(json.Unmarshal(a.prove(f.log[619], before).JSON, &of620))
	f.owner().keep("whole")

	f.erase(`{"actor_id":"u-649"}`)
	f.site.Run("retention", "set", "--tenant", "acme", "--keep", "2s", "--activity-group", "brief")
	f.awaitAge()
	f.site.Run("retention", "run")
	finds(t, findings(t, f.site, "--checkpoint", file))
	_, err = a.CheckpointAfter(t.Context(), early)
	a.holds(err)
	a.prove(f.log[602], before)
	if erased := a.prove(f.log[649], before, client.WithRestricted()); erased.Event.Actor.Name != "" {
		t.Errorf("the proof of an erased event has %+v", erased.Event)
	}
	f.refused(get("/v1/checkpoint?as_of=100"), "purged", "purged")

	a.holds(json.Unmarshal(a.prove(f.log[658], before).JSON, &of659))
	f.tries([]tampering{
		{
			"a forged purge", dropping(660, 660) + fmt.Sprintf(`;
				UPDATE stumps SET nodes = nodes || '\x%02x00%x' || substr(nodes, 35, 8) WHERE log = ACME AND block = 2`, 659%256, of659.Path[0]),
			inAcme("state 660-660", "removed 660-660 the events look purged"),
		},
		{
			// The last pruned subtree is that of seq 620. The count of purged events stays right.
			"a purged event swapped for one that the purge left", dropping(619, 619) + `; ` + bringing("whole", 620, 620) + fmt.Sprintf(`;
				UPDATE stumps SET nodes = overlay(nodes PLACING '\x%02x00%x' FROM length(nodes) - 41) WHERE log = ACME AND block = 2`, 618%256, of620.Path[0]),
			inAcme("state 619-619", "removed 619-619 the events look purged"),
		},
		{
			"a purged event put back in place of its pruned subtree", bringing("whole", 620, 620) + `;
				UPDATE stumps SET nodes = substr(nodes, 1, length(nodes) - 42) WHERE log = ACME AND block = 2`,
			inAcme("inserted events that purges took are there again: 1"),
		},
		{"a changed segment with an erased event", changing(650), inAcme("altered 621-659")},
		{"purged events put back", bringing("whole", 1, 5), inAcme("inserted 1-5")},
		{"the empty segment of purged events", dropping(1, 5), inAcme("state 1-5")},
		{"a lost pruned subtree", `DELETE FROM stumps WHERE log = ACME AND block = 0`, inAcme("removed 1-256")},
		{"a changed pruned subtree", `UPDATE stumps SET nodes = overlay(nodes PLACING 'abcd' FROM 5) WHERE log = ACME AND block = 0`, inAcme("tree 1-256")},
		{"the purge number", `UPDATE logs SET purges = purges + 1 WHERE id = ACME`, inAcme("state the purge number")},
		{"the purge map", `UPDATE purge_traces SET trace = ''`, inAcme("state the purge map")},
	})
}

func TestVerifyAcceptsADeletedTenantButForItsCheckpoints(t *testing.T) {
	f := start(t)
	f.newKey("mistake", "write").append(f.events(5)...)
	file := filepath.Join(t.TempDir(), "checkpoints")
	f.site.Run("verify", "--save", file)
	f.site.Run("tenants", "delete", "mistake", "--yes")
	finds(t, findings(t, f.site))
	finds(t, findings(t, f.site, "--checkpoint", file), "mistake removed a checkpoint is of this tenant")
}

func TestVerifyRunsBesideWritersPurgesAndErasures(t *testing.T) {
	f := start(t)
	f.addInPieces(f.events(1000)...)
	f.site.Run("retention", "set", "--tenant", "acme", "--keep", "2s", "--activity-group", "red")
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	repeat := func(work func()) {
		workers.Go(func() {
			for ctx.Err() == nil {
				work()
				select {
				case <-ctx.Done():
				case <-time.After(250 * time.Millisecond):
				}
			}
		})
	}
	succeed := func(r harness.Request) {
		if res, err := f.Try(r); err != nil || res.Status >= 300 {
			t.Errorf("%s: %v, %v", r.Target, res, err)
		}
	}
	repeat(func() {
		events := times(40, func(int) event { return f.full() })
		succeed(appending(events...))
		succeed(erasing(`{"actor_id":"` + events[0]["actor.id"] + `"}`))
	})
	repeat(func() { succeed(runningRetention(`{}`)) })
	for purges := range 3 {
		harness.Eventually(t, "verify runs until the next purge", func() bool {
			finds(t, findings(t, f.site))
			return scalar[int](t, f.site, `SELECT purges FROM logs WHERE id = `+acmeLog) > purges
		})
	}
}
