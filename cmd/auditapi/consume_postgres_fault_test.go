package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// since reports whether the application's PostgreSQL is of some major version or a later one.
func (a *application) since(major int) bool {
	return a.value(fmt.Sprintf(`current_setting('server_version_num')::int >= %d0000`, major)) == "true"
}

// refusal returns why PostgreSQL refuses a statement, or "".
func (a *application) refusal(sql string) string {
	conn := must(pgx.Connect(a.t.Context(), a.url))(a.t)
	defer conn.Close(context.Background())
	if _, err := conn.Exec(a.t.Context(), sql); err != nil {
		return err.Error()
	}
	return ""
}

// mends waits for n events, and returns what the notices among them say to run, by their type and table.
func (a *application) mends(n int) map[string]string {
	mends := map[string]string{}
	for _, e := range a.events(n) {
		var context struct{ Mend string }
		if e.ActivityGroup == "auditapi" && json.Unmarshal(e.Context, &context) == nil {
			mends[e.ActivityType+" "+e.Entity.Type] = context.Mend
		}
	}
	return mends
}

func TestChangesTellOfEachTableThatIsMissedOrBroken(t *testing.T) {
	a := newApplication(t, false, `
		CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE orders (id int PRIMARY KEY);
		CREATE TABLE sales (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF sales FOR VALUES IN (1)`)
	a.setup("parent", "orders", "sales")
	c := a.start()
	a.exec(`CREATE TABLE child (PRIMARY KEY (id)) INHERITS (parent); CREATE TABLE grandchild (PRIMARY KEY (id)) INHERITS (child);
		CREATE UNLOGGED TABLE two PARTITION OF sales FOR VALUES IN (2); ALTER TABLE orders DROP CONSTRAINT orders_pkey`)
	mends := a.mends(4)
	same(t, fmt.Sprint(mends), "map[table_unfollowed child:auditapi consume postgres setup child "+
		"table_unfollowed grandchild:auditapi consume postgres setup grandchild table_unfollowed two:ALTER TABLE two SET LOGGED "+
		"table_unwritable orders:ALTER TABLE orders REPLICA IDENTITY FULL]")
	c.await(mends["table_unwritable orders"])

	a.exec(mends["table_unwritable orders"])
	if r := a.site.Try("consume", "postgres", "setup", "child"); r.ExitCode != 0 || !strings.Contains(r.Stderr, mends["table_unfollowed two"]) {
		t.Errorf("setup does not tell of the unlogged partition: %+v", r)
	}
	a.exec(mends["table_unfollowed two"], `UPDATE orders SET id = 1; INSERT INTO grandchild VALUES (1); INSERT INTO sales VALUES (2)`)
	a.finish(c)
	same(t, kinds(a.events(6)), "map[insert:2 table_unfollowed:3 table_unwritable:1]")
	if a.since(17) {
		same(t, a.value(`SELECT failover FROM pg_replication_slots`), "true")
	}
}

// Most of this can happen only from PostgreSQL 18 on, which the tests use if it is first on the PATH.
func TestChangesLeaveATableWithGeneratedColumnsWritable(t *testing.T) {
	a := newApplication(t, false, `CREATE TABLE orders (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);
		ALTER TABLE orders REPLICA IDENTITY FULL; CREATE TABLE keyed (id int PRIMARY KEY)`)
	const update, addVirtual = `UPDATE orders SET id = id`, ` ADD thrice int GENERATED ALWAYS AS (id * 3)`
	setup := func() string { return a.site.Try("consume", "postgres", "setup", "orders", "keyed").Stderr }
	if printed := setup(); !a.since(18) {
		same(t, strings.Contains(printed, "upgrade to PostgreSQL 18"), true)
		return
	}
	same(t, strings.Contains(a.refusal(`ALTER TABLE orders`+addVirtual), "updates and deletes of public.orders would fail"), true)
	a.exec(update, `ALTER TABLE keyed`+addVirtual)
	same(t, strings.Contains(setup(), "ALTER TABLE keyed REPLICA IDENTITY FULL"), false)
	same(t, a.refusal(`ALTER TABLE keyed REPLICA IDENTITY FULL`) != "", true)

	// Without the guard, as where setup may not make one.
	a.exec(`DROP SCHEMA auditapi_guard CASCADE`, `ALTER TABLE orders`+addVirtual)
	a.finish(a.start())
	mend := a.mends(1)["table_unwritable orders"]
	same(t, strings.Contains(setup(), mend), true)
	a.exec(mend, update, `ALTER TABLE orders DROP thrice, REPLICA IDENTITY FULL`)

	// As pg_upgrade leaves it. Setup mends the table, though it will not go on without the slot.
	a.exec(`ALTER PUBLICATION auditapi SET (publish_generated_columns = none)`, `SELECT pg_drop_replication_slot('auditapi')`)
	refuses(t, a.site, "publish_generated_columns = stored", "postgres")
	refuses(t, a.site, "the slot auditapi is gone", "postgres", "setup")
	a.exec(update)
}

func TestChangesSpellADomainAsItsBaseType(t *testing.T) {
	a := newApplication(t, false, `CREATE DOMAIN cents AS int; CREATE DOMAIN price AS cents; CREATE DOMAIN flag AS bool;
		CREATE TYPE public.int4 AS ENUM ('1');
		CREATE TABLE orders (a cents, b int, price price, paid flag, list cents[], other public.int4, PRIMARY KEY (a, b))`)
	a.setup("orders")
	a.exec(`INSERT INTO orders VALUES (1, 2, 300, true, '{1}', '1')`)
	a.finish(a.start())
	same(t, story(a.events(1)), `insert orders {"a":"1","b":2} {"a":1,"b":2,"price":300,"paid":true,"list":"{1}","other":"1"}`+"\n")
}
