package format1_test

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestASitesReportsBecomeItsHealth(t *testing.T) {
	f, site, conn := restored(t)
	f.exec(conn, `INSERT INTO sites (log, id, number, name, last_contact_at)
		SELECT l.id, 'north', 1000000, 'north', date_trunc('hour', now(), 'UTC') - interval '29 days'
		FROM logs l JOIN tenants t ON t.id = l.tenant WHERE t.name = 'acme' AND l.name = 'events'`,
		`INSERT INTO site_reports SELECT log, id, n, last_contact_at - interval '1 hour' + n * interval '301 seconds', 80 - 10 * n,
		CASE n WHEN 1 THEN '0001-01-01 00:00:00Z'::timestamptz WHEN 2 THEN '2026-03-04 09:00:00.000001Z' END FROM sites, generate_series(1, 3) n WHERE id = 'north'`)
	site.Run("migrate")
	server := site.Serve()
	const want = `[[70,"0001-01-01T00:00:00Z"],[60,"2026-03-04T09:00:00.000001Z"],[50,null]]`
	if got := gjson.Get(f.call(server, "acme", "/v1/sites/north", ""), `history.#.[backlog,oldest_waiting_at]`).Raw; got != want {
		t.Errorf("the site's history is %s", got)
	}
	if got := gjson.Get(f.call(server, "acme", "/v1/stats/health?site=north&from=-30d", ""), `points.#.backlogs.spool.waiting`).Raw; got != "[50]" {
		t.Errorf("its hours are %s", got)
	}
	if got := f.scalar(conn, `SELECT count(*) FROM logs l JOIN health_counters c ON c.log = l.id AND c.name = l.name WHERE value = head AND head > 0`); got == "0" {
		t.Error("the events from before the upgrade will count as new")
	}
}
