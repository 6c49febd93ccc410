package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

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
		WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`, statements).Scan(&all)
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
	harness.Eventually(f.t, "every log is tallied", func() bool { return scalar[bool](f.t, f.site, `SELECT bool_and(tallied = head) FROM logs`) })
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

func setting(assignment string, seq int) string {
	return fmt.Sprintf(`UPDATE events SET %s WHERE log = ACME AND seq = %d`, assignment, seq)
}

func copying(seq int, assignment string) string {
	return fmt.Sprintf(`CREATE TEMP TABLE c ON COMMIT DROP AS SELECT * FROM events WHERE log = ACME AND seq = %d;
		UPDATE c SET %s; INSERT INTO events TABLE c`, seq, assignment)
}

// tamperable returns a fixture with 700 events, of which the first has known values.
func tamperable(t *testing.T) *fixture {
	f := start(t)
	f.add(event{
		"id": f.uuid().String(), "timestamp": stamp(month(0)), "activity_type": "FIRST", "outcome": "success", "entity.id": "V-1", "actor.id": "u-7",
		"actor.context": `{"session_id":"s-3"}`, "metadata.region": "north",
	})
	f.add(times(699, func(int) event { return f.full() })...)
	return f
}

func TestVerifyNamesTheEventsThatWereTamperedWith(t *testing.T) {
	const misfiled = "misfiled 1-1 a search could miss the event: "
	tamperable(t).tries([]tampering{
		{"edit", setting(`entity = '\x0041'`, 300), inAcme("altered 300-300")},
		{"edit in the last block", setting(`ts = ts + 1000`, 690), inAcme("altered 690-690")},
		{"edit a range", `UPDATE events SET actor = '' WHERE log = ACME AND seq BETWEEN 250 AND 260`, inAcme("altered 250-260")},
		{"edit a ciphertext", setting(`raw = raw || '\x00'`, 7), inAcme("altered 7-7")},
		{"drop a restricted value", setting(`actor_name = ''`, 7), inAcme("altered 7-7")},
		{"garble a row", setting(`body = '\xffff', labels = '\xff0102', kind = -9`, 7), inAcme("altered 7-7")},
		{"edit a record", `UPDATE events SET ts = 0 WHERE log = ACME - 1`, []string{"acme/system altered 1-1"}},
		{"delete", `DELETE FROM events WHERE log = ACME AND (seq = 9 OR seq BETWEEN 200 AND 600)`, inAcme("removed 9-9", "removed 200-600")},
		{"delete all", `DELETE FROM events WHERE log = ACME`, inAcme("removed 1-700")},
		{"swap", `UPDATE events SET seq = 410 - seq WHERE log = ACME AND seq IN (10, 400)`, inAcme("altered 10-10", "altered 400-400")},
		{"insert a copy", copying(20, `seq = 20`), inAcme("inserted 20-20")},
		{"insert another", copying(20, `id = gen_random_uuid()`), inAcme("inserted 20-20")},
		{"insert at the end", copying(20, `seq = 701`), inAcme("inserted 701-701")},
		{"insert out of the indexes' reach", copying(20, `seq = 0, kind = -1`), inAcme("inserted 0-0")},
		{"cut the tail", `DELETE FROM events WHERE log = ACME AND seq > 650`, inAcme("removed 651-700")},
		{"lower the head", `UPDATE logs SET head = 650, tallied = 650 WHERE id = ACME`, inAcme("unsealed", "inserted 651-700", "state")},
		{"raise the head", `UPDATE logs SET head = 999999 WHERE id = ACME`, inAcme("unsealed", "tree 513-700", "removed 701-999999")},

		{"month", `CREATE TABLE other PARTITION OF events FOR VALUES FROM (1) TO (2); ` + setting(`month = 1`, 1), inAcme(misfiled + "its column month")},
		{"loose", setting(`loose = false`, 1), inAcme(misfiled + "its column loose")},
		{"outcome in kind", setting(`kind = kind # 1`, 1), inAcme(misfiled + "its column kind")},
		{"session", setting(`session = ''`, 1), inAcme(misfiled + "its column session")},
		{"packing", setting(`entity = '\x00' || 'V-1'::bytea`, 1), inAcme(misfiled + "its column entity")},
		{"spell out a label", setting(`labels = '\xff0000'::bytea || 'region' || '\xfe00' || 'north' || '\xff'`, 1), inAcme(misfiled + "its column labels")},

		{"a word", `UPDATE words SET text = overlay(text PLACING 'X' FROM 2) WHERE log = ACME AND number = 2`, inAcme("altered the dictionary")},
		{"a block's hash", `UPDATE blocks SET hashes = sha256(hashes) WHERE log = ACME AND block = 0`, inAcme("tree 1-256")},
		{"a commit's root", `UPDATE commits SET root = sha256(root) WHERE log = ACME AND last_seq = 1`, inAcme("tree 1-1")},
		{"the root", `UPDATE logs SET root = sha256(root) WHERE id = ACME`, inAcme("tree")},
		{"the clock", `UPDATE logs SET received_at = received_at * 2 WHERE id = ACME`, inAcme("state the log's clock")},
		{"the purge number", `UPDATE logs SET purges = 1 WHERE id = ACME`, inAcme("state the purge number")},
		{"the log", `DELETE FROM logs WHERE id = ACME`, inAcme("removed the whole log")},
		{"the tenant", `DELETE FROM events; DELETE FROM logs; DELETE FROM keys; DELETE FROM tenants`, []string{"acme removed the tenant"}},
		{"the tenant's name", `UPDATE tenants SET name = 'other'`, []string{"acme removed the tenant", "other removed the tenant"}},
		{"the roster", `UPDATE keyring SET roster = ''`, []string{"acme state the tenant is not on the roster"}},
	})
}

func TestVerifyNamesTheRollupsThatWereTamperedWith(t *testing.T) {
	// The first event is a success in this hour. Term 4 counts all successes, and series 0 has their entities.
	hour, day := month(0).Unix()/3600, month(0).Format("2006-01-02")
	wrong := func(table string) []string { return inAcme("rollup " + table + ": not what the events of " + day) }
	all, sets := fmt.Sprintf(`log = ACME AND term = 4 AND hour = %d`, hour), fmt.Sprintf(`log = ACME AND series = 0 AND unit = %d`, hour)
	inDay, inHour := fmt.Sprintf(`log = ACME AND term = 4 AND day = %d`, hour/24), fmt.Sprintf(`log = ACME AND hour = %d`, hour)
	tamperable(t).tries([]tampering{
		{"an hour's count", `UPDATE hour_tallies SET n = n - 1 WHERE ` + all, wrong("hour_tallies")},
		{"an hour's seconds", `UPDATE hour_tallies SET seconds = set_byte(seconds, 0, get_byte(seconds, 0) + 2) WHERE ` + all, wrong("hour_tallies")},
		{"damage after the seconds", `UPDATE hour_tallies SET seconds = seconds || '\xff7f' WHERE ` + all, wrong("hour_tallies")},
		{"an hour's term", `UPDATE hour_tallies SET term = -5 WHERE ` + all, wrong("hour_tallies")},
		{"a missing hour", `DELETE FROM hour_tallies WHERE ` + all, wrong("hour_tallies")},
		{"a day's count", `UPDATE day_tallies SET n = n + 1 WHERE ` + inDay, wrong("day_tallies")},
		{"a day without events", `INSERT INTO day_tallies VALUES (ACME, 4, 365, 1)`, inAcme("rollup day_tallies: not what the events of 1971-01-01")},
		{"the first seq", `UPDATE hours SET first_seq = first_seq + 1 WHERE ` + inHour, wrong("hours")},
		{"the last seq", `UPDATE hours SET last_seq = last_seq - 1 WHERE ` + inHour, wrong("hours")},
		{"the size", `UPDATE hours SET n = n + 1 WHERE ` + inHour, wrong("hours")},
		{"a missing row of hours", `DELETE FROM hours WHERE ` + inHour, wrong("hours")},
		{"a missing set", `DELETE FROM subject_sets WHERE ` + sets, wrong("subject_sets or subjects")},
		{"an emptied set", `UPDATE subject_sets SET members = '\x0000000000000000' WHERE ` + sets, wrong("subject_sets or subjects")},
		{"a damaged set", `UPDATE subject_sets SET members = '\xffffffffffffff7f01' WHERE ` + sets, wrong("subject_sets or subjects")},
		{"an added subject", `INSERT INTO subjects VALUES (1, 2, 0, ACME, 0)`, inAcme("rollup subjects")},
		{"the next number", `UPDATE subject_counts SET n = n - 1 WHERE log = ACME AND class = 1`, inAcme("rollup subject_counts")},
	})
}

func TestVerifyNoticesAMovedMarkOrARenumberedSubject(t *testing.T) {
	f := start(t)
	at := event{"timestamp": "2020-02-02T00:00:00.000000Z"}
	f.add(f.plain(at.with(event{"entity.id": "a"})), f.plain(at.with(event{"entity.id": "b"})), f.plain(at))
	// A Roaring bitmap of the number 0.
	const only0 = `'\x0100000000000000000000003a3000000100000000000000100000000000'`
	f.tries([]tampering{
		{"the mark", `UPDATE logs SET tallied = 2 WHERE id = ACME`, inAcme("rollup day_tallies", "rollup hour_tallies", "rollup hours")},
		{"a number", `UPDATE subjects SET number = 0 WHERE log = ACME`, inAcme("rollup subject_sets or subjects")},
		{
			"two subjects as one, with all made to match",
			`UPDATE subjects SET number = 0 WHERE log = ACME; UPDATE subject_sets SET members = ` + only0 + ` WHERE log = ACME; UPDATE subject_counts SET n = 1 WHERE log = ACME`,
			inAcme("rollup subjects: "),
		},
	})
}
