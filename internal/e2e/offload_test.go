//go:build offload

package e2e

import (
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

func TestPagesAreReadOnTheStandbyOrTheWorkers(t *testing.T) {
	f := start(t)
	f.add(f.events(50)...)
	// A standby counts only the scans that it makes itself, and a coordinator makes none.
	nodes := pgtest.Nodes(f.site.DatabaseURL)[1:]
	if replica := pgtest.ReplicaURL(f.site.DatabaseURL); replica != "" {
		nodes = []string{replica}
	} else if !pgtest.Citus() {
		t.Fatal("this test needs a standby or Citus")
	}
	harness.Eventually(t, "pages are read there", func() bool {
		f.agreeOnAll() // restricted values are never cached
		scans := 0
		for _, node := range nodes {
			scans += scalarAt[int](t, node, showShards,
				`SELECT coalesce(sum(idx_tup_fetch), 0)::bigint FROM pg_stat_user_indexes WHERE indexrelname LIKE 'chunks%'`)
		}
		return scans > 50
	})
}
