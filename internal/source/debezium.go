package source

import (
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

var debeziumFormat = format{
	name:   "debezium",
	unique: true,
	matches: func(r *record) bool {
		return r.has("op") && r.get("source").IsObject() || r.has("payload.op", "payload.source") ||
			r.member("schema").Exists() && r.member("payload").Raw == "null"
	},
	fill: fillDebezium,
}

var operations = map[string]string{"c": "insert", "u": "update", "d": "delete", "r": "snapshot", "t": "truncate", "m": "message"}

func fillDebezium(d *draft) error {
	change := d.record
	if payload := change.member("payload"); payload.Exists() {
		change = newRecord(payload.Raw)
	}
	if change.Type == gjson.Null {
		return Skip("Debezium tombstone")
	}
	operation, known := operations[change.get("op").Str]
	if !known {
		return errors.New("op is not one of Debezium's: c, u, d, r, t or m")
	}
	d.setText(event.ActivityType, operation)
	d.setText(event.Outcome, "success")
	// The time of the change in the database is 0 in some snapshots. The connector's own is the next best.
	for _, path := range []string{"ts_ms", "source.ts_ms"} {
		if ms := change.get(path).Int(); ms > 0 {
			d.time = time.UnixMilli(ms).UTC().Format(time.RFC3339Nano)
		}
	}
	d.set(event.ActivityGroup, change.get("source.db"))
	d.set(event.EntityType, change.get("source.table", "source.collection"))
	d.label("schema", change.get("source.schema"))
	// Where there is a txId, transaction.id adds a log position to it that differs from row to row.
	d.set(event.ParentCorrelationID, change.get("source.txId", "transaction.id", "source.gtid"))

	before, after := embedded(change.get("before")), embedded(change.get("after")) // MongoDB's are strings.
	d.set(event.EntityBefore, before)
	d.set(event.EntityAfter, after)
	row := after
	if !row.Exists() {
		row = before
	}
	columns := newRecord(row.Raw)
	d.set(event.EntityID, unwrap(columns.get("id", "ID", "Id", "_id")))
	// A rule may name a column alone. One in after is read from before when the row was deleted.
	d.lookup = func(path string) gjson.Result {
		path = strings.TrimPrefix(path, "payload.")
		if value := columns.find(strings.TrimPrefix(path, "after.")); present(value) {
			return unwrap(value)
		}
		return change.find(path)
	}
	return nil
}

// unwrap returns the value inside MongoDB's {"$oid": …} or {"$numberLong": …}, and any other as it is.
func unwrap(value gjson.Result) gjson.Result {
	if members := newRecord(value.Raw).members; len(members) == 1 && strings.HasPrefix(members[0].name, "$") {
		return members[0].value
	}
	return value
}
