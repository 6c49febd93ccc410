package source

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

const debezium = "debezium"

// Debezium is written in code and not declared, since where its fields are depends on the change.
var (
	debeziumFormat = &format{name: debezium, unique: true, matches: isChange, fill: fillChange}
	// flatDebeziumFormat is what the transformation ExtractNewRecordState leaves: the row, and fields such as __op.
	flatDebeziumFormat = &format{name: debezium, unique: true, matches: isFlatChange, fill: fillFlatChange}

	errTombstone = Skip("Debezium tombstone")
	operations   = map[string]string{"c": "insert", "u": "update", "d": "delete", "r": "snapshot", "t": "truncate", "m": "message"}
)

// payloadOf returns what Kafka Connect has put beside its schema, or the record itself.
func payloadOf(record value) value {
	if payload := record.member("payload"); payload.isObject() || payload.raw() == "null" {
		return payload
	}
	return record
}

func isChange(m *Mapper, r view) bool {
	change := payloadOf(r.value)
	if change.isNull() {
		return r.member("schema").exists()
	}
	if change.member("source").isObject() {
		return change.member("op").present() || isSchemaChange(change)
	}
	// A heartbeat alone says too little to be known by.
	return (m.inDebezium() || change != r.value || change.member("event_count").exists()) && skipOf(change) != nil
}

// inDebezium reports whether the stream is known to be Debezium's.
func (m *Mapper) inDebezium() bool {
	return m.last != nil && m.last.name == debezium || m.fallback != nil && m.fallback.name == debezium
}

func isSchemaChange(change value) bool {
	return change.member("ddl").exists() || change.member("tableChanges").exists()
}

// skipOf returns the Skip for a message of Debezium's that tells of no change.
func skipOf(change value) error {
	switch {
	case change.isNull():
		return errTombstone
	case change.first().exists() && change.first().name() == "ts_ms" && change.len() == 1:
		return Skip("Debezium heartbeat")
	case change.member("event_count").exists() && change.member("data_collections").exists():
		return Skip("Debezium transaction marker")
	}
	return nil
}

func fillChange(d *draft) error {
	change := payloadOf(d.record.value)
	if skip := skipOf(change); skip != nil {
		return skip
	}
	if isSchemaChange(change) {
		d.setText(event.ActivityType, "schema_change")
	} else if err := d.setOperation(change.member("op").text()); err != nil {
		return err
	}
	origin := change.member("source")
	d.setOrigin(func(name string) value { return unwrap(origin.member(name)) }, change, "")
	// Where there is a txId, transaction.id adds a log position to it that differs from row to row.
	if !unwrap(origin.member("txId")).present() {
		d.set(event.ParentCorrelationID, unwrap(change.member("transaction")).member("id"))
	}
	before, after := unwrap(change.member("before")).open(), unwrap(change.member("after")).open() // MongoDB's are strings.
	if !before.present() && !after.present() {
		d.key = string(d.place.Key) // Two such changes may differ in nothing else.
	}
	d.setRow(before, after, change)
	return nil
}

func isFlatChange(_ *Mapper, r view) bool {
	row := payloadOf(r.value)
	return row.member("__op").present() || row.member("__deleted").present()
}

func fillFlatChange(d *draft) error {
	change := payloadOf(d.record.value)
	if op := unwrap(change.member("__op")); op.present() {
		if err := d.setOperation(op.text()); err != nil {
			return err
		}
	} else if unwrap(change.member("__deleted")).text() == "true" {
		d.setText(event.ActivityType, "delete")
	} else {
		d.setText(event.ActivityType, "upsert")
	}
	d.setOrigin(func(name string) value {
		if name == "ts_ms" { // Without its prefix, it is the time of delivery.
			return unwrap(change.member("__source_ts_ms"))
		}
		return unwrap(change.getAny("__source_"+name, "__"+name))
	}, change, "__")
	// With neither a position nor a time, a row that changes back is spelled just as a replay is.
	d.unique = len(d.delivery) > 0 || d.time != ""

	columns := []byte("{")
	for member := range change.children() {
		if !strings.HasPrefix(member.name(), "__") {
			columns = appendMember(columns, member)
		}
	}
	if row := jsonValue(string(columns) + "}"); string(d.Values[event.ActivityType]) == "delete" {
		d.setRow(row, value{}, change)
	} else {
		d.setRow(value{}, row, change)
	}
	return nil
}

func (d *draft) setOperation(op string) error {
	operation, known := operations[op]
	if !known {
		return errors.New("op is not one of Debezium's: c, u, d, r, t or m")
	}
	d.setText(event.ActivityType, operation)
	return nil
}

// setOrigin takes what the database says of a change. The connector's own times are the change's members with a prefix.
func (d *draft) setOrigin(origin func(name string) value, change value, prefix string) {
	d.outcome = success
	d.set(event.ActivityGroup, origin("db"))
	d.set(event.EntityType, origin("collection"))
	d.set(event.EntityType, origin("table"))
	d.set(event.ParentCorrelationID, origin("gtid"))
	d.set(event.ParentCorrelationID, origin("txId"))
	d.label("schema", origin("schema"))

	// A change that is delivered again has new times of delivery. They can be left out of its id as long as
	// something else tells it from the same change made once more.
	d.time = fromMillis(origin("ts_ms"))
	placed := d.time != "" || string(d.Values[event.ActivityType]) == "snapshot" ||
		slices.ContainsFunc(logPositions, func(name string) bool { return origin(name).present() })
	if placed {
		d.delivery = append(d.delivery, change.member(prefix+"ts_ms"), change.member(prefix+"ts_us"), change.member(prefix+"ts_ns"))
	}
	if d.time == "" { // as in some snapshots
		d.time, d.timeOfDelivery = fromMillis(unwrap(change.member(prefix+"ts_ms"))), placed
	}
}

// logPositions are the connectors' names for where a change stands in the database's log.
var logPositions = []string{"lsn", "pos", "ord", "scn", "change_lsn", "vgtid"}

func fromMillis(v value) string {
	if ms, _ := strconv.ParseInt(trimZeros(v.text()), 10, 64); ms > 0 {
		return time.UnixMilli(ms).UTC().Format(time.RFC3339Nano)
	}
	return ""
}

// setRow gives the event its entity.
func (d *draft) setRow(before, after, change value) {
	d.set(event.EntityBefore, before)
	d.set(event.EntityAfter, after)
	row := after
	if !row.present() {
		row = before
	}
	id := unwrap(row.getAny("id", "ID", "Id", "_id"))
	if !id.present() {
		id = unwrap(change.get("filter._id")) // from older connectors for MongoDB
	}
	if !id.present() {
		id = idInKey(d.place.Key)
	}
	d.set(event.EntityID, id)
	// A rule may name a column alone. One in after is read from before when the row was deleted.
	d.lookup = func(path string) value {
		path = strings.TrimPrefix(path, "payload.")
		if v := d.record.names.find(row, strings.TrimPrefix(path, "after.")); v.present() {
			return unwrap(v)
		}
		return unwrap(d.record.names.find(change, path))
	}
}

// idInKey returns the one column of a message's key, or the text of an object of its several.
func idInKey(text []byte) value {
	if len(text) == 0 {
		return value{}
	}
	key, _ := new(document).parse(string(text))
	if key = payloadOf(key); !key.isObject() {
		return value{}
	}
	id := key
	if key.len() == 1 {
		id = unwrap(key.first())
		// MongoDB's is JSON in a string.
		if inner, err := new(document).parse(id.text()); err == nil && key.first().name() == "id" {
			id = unwrap(inner)
		}
	}
	if id.isNested() {
		return textValue(id.raw())
	}
	return id
}

// unwrap returns the value in an object that only names its type, as MongoDB's {"$oid": …} and Avro's
// {"long": …} or {"shop.public.carts.Value": …} do. It returns any other value as it is.
func unwrap(v value) value {
	if !v.isObject() || v.len() != 1 {
		return v
	}
	if name := v.first().name(); strings.HasPrefix(name, "$") || slices.Contains(avroTypes, name) || hasAnySuffix(name, ".Value", ".block", ".ConnectDefault") {
		return v.first()
	}
	return v
}

var avroTypes = []string{"string", "long", "int", "boolean", "double", "float", "bytes"}
