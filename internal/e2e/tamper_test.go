package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// findings runs verify, and returns a line for each finding, such as "acme/events altered 5-5 DETAIL".
func findings(t *testing.T, site *harness.Site, flags ...string) (lines []string) {
	t.Helper()
	result := site.Try(append([]string{"verify", "--json"}, flags...)...)
	if result.Stdout == "" {
		t.Fatalf("verify ended with %d: %s", result.ExitCode, result.Stderr)
	}
	verdict := decode[struct {
		OK       bool             `json:"ok"`
		Logs     []map[string]any `json:"logs"`
		Findings []map[string]any `json:"findings"`
	}](t, []byte(result.Stdout))
	for _, f := range verdict.Findings {
		line := fmt.Sprintf("%v/%v %v %v-%v %v", f["tenant"], f["log"], f["kind"], f["first_seq"], f["last_seq"], f["detail"])
		lines = append(lines, strings.NewReplacer("/<nil>", "", " <nil>-<nil>", "").Replace(line))
	}
	if clean := len(lines) == 0; verdict.OK != clean || (result.ExitCode == 0) != clean || !clean && !strings.Contains(result.Stderr, "finding") {
		t.Errorf("verify ended with %d and ok=%t on the findings %q: %s", result.ExitCode, verdict.OK, lines, result.Stderr)
	}
	return lines
}

// finds fails the test unless the findings begin as wanted, one for one.
func finds(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("verify found\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// An owner has every right in a database, and not the secret.
type owner struct {
	t    *testing.T
	conn *pgx.Conn
}

func (f *fixture) owner() owner {
	o := owner{f.t, connect(f.t, f.site.DatabaseURL)}
	o.run(`SET session_replication_role = replica`) // no trigger or foreign key is in the way
	return o
}

// run executes statements, in which ACME stands for the id of the fixture's log.
func (o owner) run(sql string) {
	o.t.Helper()
	execute(o.t, o.conn, strings.ReplaceAll(sql, "ACME", acmeLog))
}

func (o owner) onEachTable(statements string) {
	o.t.Helper()
	var all string
	err := o.conn.QueryRow(o.t.Context(), `SELECT string_agg(format($1, relname), '; ') FROM pg_class
		WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'`, statements).Scan(&all)
	if err != nil {
		o.t.Fatal(err)
	}
	o.run(all)
}

// keep copies every table into a new schema, and putBack undoes all that has happened since.
func (o owner) keep(schema string) {
	o.run(`CREATE SCHEMA ` + schema)
	o.onEachTable(`CREATE TABLE ` + schema + `.%1$I AS TABLE %1$I`)
}

func (o owner) putBack(schema string) {
	o.onEachTable(`DELETE FROM %1$I; INSERT INTO %1$I OVERRIDING SYSTEM VALUE TABLE ` + schema + `.%1$I`)
}

// A tampering is what an owner does, and how verify's findings then begin.
type tampering struct {
	name, sql string
	want      []string
}

// tries stops the fixture's server, and makes each change to the database as it is then.
func (f *fixture) tries(tamperings []tampering) {
	f.t.Helper()
	f.server.Stop()
	finds(f.t, findings(f.t, f.site))
	o := f.owner()
	o.keep("sound")
	for _, c := range tamperings {
		f.t.Run(c.name, func(t *testing.T) {
			o.t = t
			defer o.putBack("sound")
			o.run(c.sql)
			finds(t, findings(t, f.site), c.want...)
		})
	}
}

func inAcme(findings ...string) []string {
	return times(len(findings), func(i int) string { return "acme/events " + findings[i] })
}

// tamperable returns a fixture with segments that end at seq 1, 250, 500 and 700.
func tamperable(t *testing.T) *fixture {
	f := start(t)
	for _, n := range []int{1, 249, 250, 200} {
		f.add(times(n, func(int) event { return f.full() })...)
	}
	return f
}

// swapping exchanges the chunks of the segments that have two seqs.
func swapping(a, b int) string {
	return fmt.Sprintf(`CREATE TEMP TABLE c ON COMMIT DROP AS SELECT * FROM chunks WHERE %s OR %s;
		DELETE FROM chunks WHERE log = ACME AND blob IN (SELECT blob FROM c);
		INSERT INTO chunks SELECT log, number, (SELECT blob FROM c other WHERE other.blob <> c.blob LIMIT 1), data FROM c`, chunksOf(a), chunksOf(b))
}

func TestVerifyNamesTheEventsThatWereTamperedWith(t *testing.T) {
	third, altered := chunksOf(300), inAcme("altered 251-500")
	tamperable(t).tries([]tampering{
		{"edit the first chunk", flipping("chunks", "data", third+` AND number = 0`), altered},
		{"edit a later chunk", flipping("chunks", "data", third+` AND number = 2`), altered},
		{"edit the last segment", changing(690), inAcme("altered 501-700")},
		{"edit two segments", changing(1) + `; ` + changing(300), inAcme("altered 1-1", "altered 251-500")},
		{"edit a summary", flipping("segments", "summary", segmentOf(300)), altered},
		{"empty a summary", `UPDATE segments SET summary = '' WHERE ` + segmentOf(300), altered},
		{"edit a record", changingTheSystemLog, []string{"acme/system altered 1-1"}},
		{"truncate a chunk", `UPDATE chunks SET data = substr(data, 1, 100) WHERE number = 1 AND ` + third, altered},
		{"delete a chunk", `DELETE FROM chunks WHERE number = 1 AND ` + third, altered},
		{"delete every chunk", `DELETE FROM chunks WHERE log = ACME`, inAcme("altered 1-700")},
		{"reorder chunks", `UPDATE chunks SET number = -number WHERE number IN (1, 2) AND ` + third + `; UPDATE chunks SET number = number + 3 WHERE number < 0`, altered},
		{"swap", swapping(1, 300), inAcme("altered 1-1", "altered 251-500")},
		{"rename", `UPDATE chunks SET blob = '` + uuid.Max.String() + `' WHERE ` + third + `; UPDATE segments SET id = '` + uuid.Max.String() + `' WHERE ` + segmentOf(300), altered},
		{
			"take a segment of the other log", `UPDATE segments s SET id = other.id, summary = other.summary FROM segments other
				WHERE s.log = ACME AND s.last_seq = 1 AND other.log = ACME - 1 AND other.last_seq = 1;
				INSERT INTO chunks SELECT ACME, number, blob, data FROM chunks WHERE log = ACME - 1`,
			inAcme("altered 1-1"),
		},
		{"delete", dropping(1, 1) + `; ` + dropping(300, 300), inAcme("removed 1-1", "removed 251-500")},
		{"delete all", dropping(1, 700), inAcme("removed 1-700")},
		{"hide in a later version", `UPDATE segments SET version = 99 WHERE ` + segmentOf(300), inAcme("removed 251-500")},
		{"insert a copy", copying(20), inAcme("inserted 2-250")},
		{"insert at the end", `INSERT INTO segments VALUES (0, 701, 701, '` + uuid.Max.String() + `', ACME, 'made up')`, inAcme("state 701-701")},
		{"cut the tail", dropping(501, 700), inAcme("removed 501-700")},
		{"lower the head", `UPDATE logs SET head = 500 WHERE id = ACME`, inAcme("unsealed", "state the log's clock", "inserted 501-700", "state")},
		{"raise the head", `UPDATE logs SET head = 999999 WHERE id = ACME`, inAcme("unsealed", "tree 513-700", "removed 701-999999")},

		{"a block's hash", `UPDATE blocks SET hashes = sha256(hashes) WHERE log = ACME AND block = 0`, inAcme("tree 1-256")},
		{"a commit's root", `UPDATE commits SET root = sha256(root) WHERE log = ACME AND last_seq = 1`, inAcme("tree 1-1")},
		{"the root", `UPDATE logs SET root = sha256(root) WHERE id = ACME`, inAcme("tree")},
		{"the clock", `UPDATE logs SET received_at = received_at * 2 WHERE id = ACME`, inAcme("state the log's clock")},
		{"the purge number", `UPDATE logs SET purges = 1 WHERE id = ACME`, inAcme("state the purge number")},
		{"the log", `DELETE FROM logs WHERE id = ACME`, inAcme("removed the whole log")},
		{"the tenant", `DELETE FROM segments; DELETE FROM chunks; DELETE FROM logs; DELETE FROM keys; DELETE FROM tenants`, []string{"acme removed the tenant"}},
		{"the tenant's name", `UPDATE tenants SET name = 'other'`, []string{"acme removed the tenant", "other removed the tenant"}},
		{"the roster", `UPDATE keyring SET roster = ''`, []string{"acme state the tenant is not on the roster"}},
	})
}

func TestAReadOfATamperedSegmentFailsAndNamesIt(t *testing.T) {
	f := tamperable(t)
	begun, o := f.step(over("sort=seq"), 200), f.owner()
	f.server.Stop()
	o.keep("sound")
	for name, sql := range map[string]string{
		"changed": `UPDATE chunks SET data = substr(data, 2) || '\x00' WHERE ` + chunksOf(300), "emptied": `DELETE FROM chunks WHERE ` + chunksOf(300),
		"deleted": dropping(300, 300), "copied": copying(300), "with another summary": flipping("segments", "summary", segmentOf(300)),
	} {
		t.Log(name)
		o.run(sql)
		f.serve()
		for _, r := range []harness.Request{
			begun.next(maxLimit), get("/v1/events?limit=0&outcome=failure"), get("/v1/entities"), get("/v1/flows"), get("/v1/stats/flows"),
			get("/v1/stats/events?group_by=outcome"), get("/v1/events/" + f.log[299]["id"]), batchGetting(idsOf(f.log[200:300])),
		} {
			f.expectingFaults().refused(r, "incomplete_read", "seq 251 to 500")
		}
		f.agree("as_of=250")
		f.agree("sort=seq&after_seq=500")
		f.server.Stop()
		o.putBack("sound")
	}
}

func TestAMergeOrAnErasureLaundersNoChange(t *testing.T) {
	f := start(t)
	f.add(f.plain(event{"actor.id": "u", "raw": f.noise(20_000)}))
	f.owner().run(flipping("chunks", "data", chunksOf(1)+` AND number = 1`))
	f.addInPieces(f.events(2 * mergeFanIn)...)
	f.awaitMerges()
	if n := f.rowsIn("segments"); n > mergeFanIn+1 {
		t.Errorf("one changed segment has kept %d from being merged", n)
	}
	f.ExpectingFaults().Do(erasing(`{"actor_id":"u"}`))
	finds(t, findings(t, f.site), inAcme("altered 1-1")...)
	f.agree("sort=seq&after_seq=1&fields=" + everyField)
}

func TestATamperedIndexHidesNoEvent(t *testing.T) {
	f := start(t)
	first := f.full()
	f.add(first)
	for f.rowsIn("indexes") == 0 {
		f.addLarge(f.events(100)...)
		f.awaitMerges()
	}
	index, covered := `log = ACME AND blob IN (SELECT id FROM indexes)`, fmt.Sprint("index 1-", len(f.log))
	f.tries([]tampering{
		{"edit", flipping("chunks", "data", index), inAcme(covered)},
		{"delete its chunks", `DELETE FROM chunks WHERE ` + index, inAcme(covered)},
		{"edit its summary", flipping("indexes", "summary", "true"), inAcme("index the summaries")},
	})

	o, lookup := f.owner(), batchGetting(idsOf(f.log[:150]))
	for _, sql := range []string{`SELECT`, `DELETE FROM indexes`, flipping("indexes", "summary", "true"), `DELETE FROM chunks WHERE ` + index} {
		o.run(sql)
		if f.serve(); strings.Contains(sql, "chunks") {
			f.expectingFaults().refused(lookup, "incomplete_read", "indexes")
		} else {
			f.agree("entity_id=n-30&entity_id=n-40")
			if r := f.append(first); len(f.batchGet(idsOf(f.log[:150])).Missing) > 0 || r.Duplicates != 1 {
				t.Errorf("after %s, some ids are not found", sql)
			}
		}
		f.server.Stop()
		o.putBack("sound")
	}
}
