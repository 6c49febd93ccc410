package store

import (
	"fmt"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// A column is one of the bytea columns of events.
type column struct {
	name   string
	role   role
	field  event.Field // for a lookup or a sealed column
	serves event.Set   // the fields that cannot be read without it
}

type role uint8

const (
	roleLookup  role = iota // one packed string, with an index
	roleSession             // a lookup too, of the event's Session, which is never read back
	roleLabels
	roleBody // received_at, bodyFields and context
	roleSalt
	roleSealed
)

var (
	kindSet = setOf(kindFields[:]...)
	columns = [...]column{
		single("entity", roleLookup, event.EntityID),
		single("actor", roleLookup, event.ActorID),
		single("parent_flow", roleLookup, event.ParentCorrelationID),
		single("target_flow", roleLookup, event.TargetCorrelationID),
		single("session", roleSession, event.ActorContext),
		{name: "labels", role: roleLabels, serves: kindSet | event.Metadata.Set()},
		{name: "body", role: roleBody, serves: setOf(bodyFields[:]...) | setOf(event.Context, event.ReceivedAt)},
		{name: "salt", role: roleSalt, serves: event.Restricted},
		single("entity_before", roleSealed, event.EntityBefore),
		single("entity_after", roleSealed, event.EntityAfter),
		single("actor_name", roleSealed, event.ActorName),
		single("actor_context", roleSealed, event.ActorContext),
		single("raw", roleSealed, event.Raw),
	}
)

func single(name string, role role, f event.Field) column { return column{name, role, f, f.Set()} }

func setOf(fields ...event.Field) (s event.Set) {
	for _, f := range fields {
		s |= f.Set()
	}
	return s
}

// wideBytes is the size above which a query that picks rows gives null in place of a value. Such values
// are fetched a few at a time, and only for the rows that are delivered, which bounds a read's memory.
const wideBytes = 8 << 10

// A shape is the columns that a read selects: the keys, kind, and those that serve its fields.
type shape struct {
	columns       []*column
	narrow, whole string // as select lists, without and with wide values
}

func shapeOf(fields event.Set) *shape {
	s := &shape{}
	narrow := []string{"ts, id, seq, kind"}
	whole := []string{narrow[0]}
	for i := range columns {
		c := &columns[i]
		if c.serves&fields == 0 {
			continue
		}
		s.columns, whole = append(s.columns, c), append(whole, c.name)
		if c.role == roleLookup || c.role == roleSalt {
			narrow = append(narrow, c.name)
		} else {
			narrow = append(narrow, fmt.Sprintf("CASE WHEN octet_length(%s) <= %d THEN %[1]s END", c.name, wideBytes))
		}
	}
	s.narrow, s.whole = strings.Join(narrow, ", "), strings.Join(whole, ", ")
	return s
}

var keysShape, standardShape, wholeShape = shapeOf(event.Keys), shapeOf(event.Standard), shapeOf(event.All)

func shapeFor(fields event.Set) *shape {
	if fields == event.Standard {
		return standardShape
	}
	return shapeOf(fields)
}
