package changes

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// The values that are not text.
const null, unchanged = "NULL", "TOAST"

func row(values ...string) *pglogrepl.TupleData {
	tuple := new(pglogrepl.TupleData)
	for _, text := range values {
		v := &value{DataType: pglogrepl.TupleDataTypeText, Data: []byte(text)}
		switch text {
		case null:
			v = &value{DataType: pglogrepl.TupleDataTypeNull}
		case unchanged:
			v = &value{DataType: pglogrepl.TupleDataTypeToast}
		}
		tuple.Columns = append(tuple.Columns, v)
	}
	return tuple
}

// cars has a number, a text and a boolean. The key is the columns at some positions.
func cars(key ...int) *relation {
	r := &relation{name: "cars", key: key}
	for i, name := range []string{"id", "note", "sold"} {
		r.columns = append(r.columns, column{name: name, member: []byte(`"` + name + `":`), spelling: []spelling{asNumber, asText, asBool}[i]})
	}
	for _, i := range key {
		r.columns[i].identity = true
	}
	return r
}

func TestAChangeSaysOnlyWhatTheStreamKnows(t *testing.T) {
	for name, c := range map[string]struct {
		table *relation
		change
		want string // id, previous id, before, after and context
	}{
		"an insert":                  {cars(0), change{after: row("7", `a "b"`, "t")}, `7|||{"id":7,"note":"a \"b\"","sold":true}|`},
		"not a number":               {cars(), change{after: row("NaN", null, "f")}, `|||{"id":"NaN","note":null,"sold":false}|`},
		"a delete with only its key": {cars(0), change{before: row("7", null, null)}, `7||{"id":7}||{"before":"key"}`},
		"a new key": {
			cars(0), change{before: row("7", null, null), after: row("8", "a", "t")},
			`8|7|{"id":7}|{"id":8,"note":"a","sold":true}|{"before":"key"}`,
		},
		"a long value that was not sent": {cars(0), change{after: row("7", unchanged, "t")}, `7|||{"id":7,"sold":true}|{"unchanged":["note"]}`},
		"a long value that the old row has": {
			cars(0), change{row("7", "a", "f"), row("7", unchanged, "t"), true},
			`7||{"id":7,"note":"a","sold":false}|{"id":7,"note":"a","sold":true}|`,
		},
		"a key of two columns": {cars(0, 2), change{after: row("7", null, "t")}, `{\"id\":7,\"sold\":true}|||{"id":7,"note":null,"sold":true}|`},
	} {
		var e feed.Event
		c.table.fill(&e, c.change)
		parts := [][]byte{e.Values[event.EntityID], e.Label([]byte("previous_id")), e.Values[event.EntityBefore], e.Values[event.EntityAfter], e.Values[event.Context]}
		if got := string(bytes.Join(parts, []byte("|"))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestARowTooLargeForAnEventGoesWholeIntoRaw(t *testing.T) {
	var e feed.Event
	long := strings.Repeat("x", feed.MaxPayload)
	cars(0).fill(&e, change{after: row("7", long, "t")})
	if got := fmt.Sprintf("%.100s %s", e.Values[event.EntityAfter], e.Values[event.Context]); got != `{"id":7,"sold":true} {"in_parts":["note"]}` {
		t.Errorf("the event has %s", got)
	}
	if raw := e.Values[event.Raw]; gjson.GetBytes(raw, "after_value.note").Str != long {
		t.Errorf("raw is %.100s", raw)
	}
}
