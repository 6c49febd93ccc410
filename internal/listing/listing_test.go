package listing_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var resources = listing.List[int]{
	Select: `n`, From: `things WHERE log = $1`, Number: `n`,
	Filters: map[string]listing.Filter{"kind": {Text: `kind`}, "state": {Text: `state`, Choices: []string{"open", "done"}, Changes: true}},
	Scan: func(row pgx.Row) (n int, err error) {
		err = row.Scan(&n)
		return n, err
	},
}

func TestWalk(t *testing.T) {
	ctx := t.Context()
	st := must(store.Open(ctx, pgtest.URL(t)))
	defer st.Close()
	must(migrations.Apply(ctx, st.Pool()))
	keys := auth.New(st, must(keyring.Open(ctx, st.Pool(), "secret")))
	must(keys.CreateKey(ctx, "acme", []auth.Permission{auth.Read}, nil))
	p := must(keys.Operator(ctx, "acme"))
	exec := func(sql string) { must(st.Pool().Exec(ctx, sql)) }
	exec(`CREATE TABLE things AS SELECT 1 AS log, n::bigint, (n % 2)::text AS kind, 'open' AS state FROM generate_series(1, 5) n`)

	expect := func(query, items string, total int64, more bool) string {
		t.Helper()
		page, err := resources.Page(ctx, st, p, query, 1)
		got, want := fmt.Sprint(string(page.Items), " ", page.Total, page.NextCursor != "", err), fmt.Sprint(items, " ", total, more, nil)
		if got != want {
			t.Fatalf("%s: got %s, want %s", query, got, want)
		}
		return "cursor=" + page.NextCursor
	}
	refuse := func(query string, log int, code problem.Code) {
		t.Helper()
		if _, err := resources.Page(ctx, st, p, query, log); problem.CodeOf(err) != code {
			t.Errorf("%s: got %v, want %s", query, err, code)
		}
	}
	tile, second := expect("limit=0", "", 5, true), expect("limit=2", "1,2", 5, true)
	uncounted := expect("limit=1&include_total=false", "1", keyset.Uncounted, true)
	exec(`INSERT INTO things VALUES (1, 6, '0', 'done')`)
	expect(tile, "1,2,3,4,5", 5, false)
	expect(second+"&limit=3", "3,4,5", 5, false)
	expect(uncounted, "2,3,4,5", 5, false)
	expect("kind=0&kind=%00", "2,4,6", 3, false)
	expect("state=done", "6", keyset.Uncounted, false)

	for _, query := range []string{"limit=201", "state=shut", "kind=", "colour=red"} {
		refuse(query, 1, problem.InvalidParameter)
	}
	refuse(second+"&kind=1", 1, problem.InvalidCursor)
	refuse(second, 2, problem.InvalidCursor)
	exec(`DELETE FROM things WHERE n = 4`)
	refuse(second, 1, problem.Expired)
	exec(`UPDATE logs SET head = 0`)
	refuse(tile, 1, problem.LogRewound)
}
