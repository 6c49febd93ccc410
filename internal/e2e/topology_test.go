package e2e

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// These tests show that the suite runs on what its settings name. See docs/architecture.md.

// bytesOfLogs is the size of the heaps on one node that hold rows of logs.
const bytesOfLogs = `SELECT coalesce(sum(pg_relation_size(oid)), 0)::bigint FROM pg_class
	WHERE relkind = 'r' AND (relname ~ '^logs' OR oid IN (SELECT attrelid FROM pg_attribute WHERE attname = 'log'))`

func TestMigrateTakesEveryLogToTheWorkersOfCitusOrSaysThatThereAreNone(t *testing.T) {
	t.Parallel()
	site := harness.On(t, pgtest.URL(t))
	site.Run("migrate")
	f := startOn(t, site)
	f.add(f.events(600)...)
	for i := range 3 { // so that each worker has some
		f.newKey(fmt.Sprint("other-", i), "write").append(f.events(5)...)
	}
	begun := f.step(over(""), 50)
	f.server.Stop()

	nodes := pgtest.Nodes(site.DatabaseURL)
	if !pgtest.Citus() {
		fails(t, site, "not on Citus", "migrate", "--citus")
	} else {
		site.Run("migrate", "--citus")
		if again := gjson.Get(site.Run("migrate", "--citus", "--json"), "distributed").Raw; again != "0" || len(nodes) < 3 {
			t.Errorf("on %d nodes, a second run distributed %s tables", len(nodes), again)
		}
	}
	f.serve()
	f.log.check(t, f.finish(begun))
	f.add(f.events(100)...)
	f.agreeOnAll()
	site.Run("verify")

	for i, node := range nodes {
		size := scalarAt[int](t, node, showShards, bytesOfLogs)
		if coordinator := i == 0 && pgtest.Citus(); (size == 0) != coordinator {
			t.Errorf("node %d of %d has %d bytes of logs", i, len(nodes), size)
		}
	}
	f.server.Stop()
	stored, status := sizeOf(t, site, `pg_relation_size`, `chunks`), gjson.Parse(site.Try("status", "--json").Stdout)
	if events, all := int(status.Get("events_bytes").Int()), int(status.Get("database_bytes").Int()); events < stored || all < events {
		t.Errorf("the events' heaps take %d bytes, and status says %s", stored, status.Raw)
	}
}
