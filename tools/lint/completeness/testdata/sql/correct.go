package sql

import "log"

func keyset() {
	conn.Query(ctx, "SELECT * FROM events WHERE id > $1 ORDER BY id LIMIT 200")
	conn.Query(ctx, `SELECT * FROM events e WHERE (e.ts, e."id") < ($1, $2) ORDER BY ts DESC, id DESC LIMIT $3`)
	db.Query("SELECT * FROM events WHERE ts > ? OR (ts = ? AND id > ?) ORDER BY ts, id LIMIT ?")
	conn.Query(ctx, "SELECT * FROM events WHERE ($1::bigint IS NULL OR $1 < seq) ORDER BY seq FETCH NEXT 50 ROWS ONLY")
}

func keyUnderAnotherName() {
	conn.Query(ctx, "SELECT e.id AS key FROM events e WHERE e.id > $1 ORDER BY key LIMIT 200")
	conn.Query(ctx, "SELECT id FROM events WHERE id > $1 ORDER BY 1 LIMIT 200")
}

func firstPageThenKeyset(after *int64) {
	if after == nil {
		conn.Query(ctx, "SELECT * FROM events ORDER BY id LIMIT 200")
		return
	}
	conn.Query(ctx, "SELECT * FROM events WHERE id > $1 ORDER BY id LIMIT 200", *after)
}

func keyAddedWhenKnown(after int64) {
	query := columns
	if after > 0 {
		query += "WHERE id > $1 "
	}
	query = query + "ORDER BY id LIMIT 200"
	conn.Query(ctx, query)
}

func conditionIsNotConstant(where string) {
	conn.Query(ctx, columns+where+" ORDER BY id LIMIT 200")
}

func claim() {
	conn.Query(ctx, `WITH due AS (SELECT id FROM jobs ORDER BY id LIMIT 10 FOR UPDATE SKIP LOCKED)
		UPDATE jobs SET leased = now() FROM due WHERE jobs.id = due.id RETURNING jobs.id`)
}

func deleteInBatches() {
	conn.Exec(ctx, "DELETE FROM events WHERE ctid IN (SELECT ctid FROM events WHERE ts < $1 LIMIT 1000)")
}

func oneRow() {
	conn.QueryRow(ctx, "SELECT * FROM events ORDER BY seq DESC LIMIT 1")
	conn.QueryRow(ctx, "SELECT * FROM events ORDER BY seq FETCH FIRST ROW ONLY")
	conn.Query(ctx, "SELECT * FROM logs, LATERAL (SELECT * FROM events WHERE log = logs.id ORDER BY seq DESC LIMIT (1)) last")
}

func noLimit() {
	conn.Query(ctx, "SELECT * FROM events LIMIT ALL")
	conn.Query(ctx, "SELECT * FROM events LIMIT 0")
}

func plannerFence() { conn.Query(ctx, "SELECT * FROM (SELECT * FROM events OFFSET 0) e") }

func columnsWithThoseNames() {
	conn.Query(ctx, `SELECT kafka_offset, "offset", q.limit, rate_limit FROM quotas q WHERE q.offset = 5`)
	db.Exec("UPDATE consumers SET offset = ? WHERE name = ?")
}

func wordsInStringsAndComments() {
	conn.Query(ctx, "SELECT 'LIMIT 200', $x$ OFFSET 5 $x$, E'it\\'s LIMIT 9' FROM events -- was LIMIT 200")
}

func wordsInAnArgument() { conn.Exec(ctx, "INSERT INTO notes VALUES ($1)", "SELECT 1 LIMIT 200") }

func notSQL() { log.Print("select a limit 10 or offset 5") }

func serverSideCursor() { conn.Query(ctx, "FETCH NEXT 200 FROM export") }
