//completeness:required
package sql

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

var (
	ctx  context.Context
	conn *pgx.Conn
	db   *sql.DB
)

func offset() {
	conn.Query(ctx, "SELECT * FROM events ORDER BY id LIMIT $1 OFFSET $2", 200, 400) // want `required code runs SQL that pages by OFFSET, which skips and repeats rows when the table changes \(sql.offset -> Conn.Query\): page by key`
}

func offsetDespiteKey() {
	db.Query("select * from events where id > ? order by id limit 10 offset 20") // want `pages by OFFSET`
}

func offsetWithComma() {
	db.Query("SELECT * FROM events LIMIT 400, 200") // want `pages by OFFSET`
}

func offsetAppended(n int) {
	db.Query("SELECT * FROM events OFFSET " + strconv.Itoa(n)) // want `pages by OFFSET`
}

func limit(tx pgx.Tx) {
	tx.Query(ctx, "SELECT * FROM events WHERE outcome = 'failure' LIMIT 200") // want `has a LIMIT but no key to go on from, which leaves out every row beyond it`
}

func limitAsParameter(tx *sql.Tx) {
	tx.QueryContext(ctx, "SELECT * FROM events ORDER BY id LIMIT $1", 200) // want `has a LIMIT but no key`
}

func fetchFirst() {
	db.Prepare("SELECT * FROM events ORDER BY id FETCH FIRST 50 ROWS ONLY") // want `has a LIMIT but no key`
}

const (
	columns = "SELECT id, body FROM events "
	newest  = columns + "ORDER BY id DESC LIMIT 2"
)

func constants(batch *pgx.Batch) {
	batch.Queue(newest) // want `has a LIMIT but no key`
}

func builtInSteps() {
	query := columns
	query += fmt.Sprintf("ORDER BY id LIMIT %d", 200)
	conn.Query(ctx, query) // want `has a LIMIT but no key`
}

func comparesAnotherColumn() {
	conn.Query(ctx, "SELECT * FROM orders WHERE amount > 100 ORDER BY id LIMIT 200") // want `has a LIMIT but no key`
}

func windowWithoutOrder() {
	conn.Query(ctx, "SELECT * FROM events WHERE ts >= $1 AND ts < $2 LIMIT 1_000") // want `has a LIMIT but no key`
}

func keyOutsideTheLimit() {
	conn.Query(ctx, "WITH e AS (SELECT * FROM events ORDER BY id LIMIT 200) SELECT * FROM e WHERE id > $1") // want `has a LIMIT but no key`
}

func otherOperators() {
	conn.Query(ctx, "SELECT body->>'id' FROM events WHERE body @> $1 AND id <> $2 LIMIT 200") // want `has a LIMIT but no key`
}

func keyInCommentAndString() {
	conn.Query(ctx, "SELECT 'id > 1' FROM events /* SKIP LOCKED */ -- WHERE id > $1\n LIMIT 200") // want `has a LIMIT but no key`
}

func inSubquery() {
	conn.Exec(ctx, "UPDATE mail SET sent = true WHERE id IN (SELECT id FROM mail LIMIT 100 FOR UPDATE)") // want `has a LIMIT but no key`
}

type querier interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
}

func throughInterface(q querier) {
	q.Query(ctx, newest) // want `-> querier.Query\)`
}

func passedToHelper(s lib.Store) {
	s.Strings(ctx, newest) // want `\(sql.passedToHelper -> Store.Strings\)`
}

func insideHelper(s lib.Store) {
	s.Latest(ctx) // want `\(sql.insideHelper -> Store.Latest -> Store.Strings\)`
}
