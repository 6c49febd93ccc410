package source

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// mapAll returns what each record in a text becomes: its event, or its error.
func mapAll(m *Mapper, text string) (results []string) {
	for _, r := range m.Open([]byte(text)) {
		if e, err := m.Map(r, Place{}); err != nil {
			results = append(results, err.Error())
		} else {
			results = append(results, string(e.JSON))
		}
	}
	return results
}

func TestARecordIsTheSameEventInAnyEnvelope(t *testing.T) {
	for _, c := range systemRecords {
		want, quoted := mustMap(t, newMapper(t), c.record).Raw, strconv.Quote(c.record)
		for _, text := range []string{
			`{"records":[` + c.record + `]}`,
			`{"links":[{"rel":"next"}],"data":{"page":[` + c.record + `]}}`,
			`{"Events":[{"EventName":"x","EventTime":1,"Event":` + quoted + `}]}`,
			`{"timestamp":1772620000,"logEvents":[{"timestamp":1772620000,"message":` + strconv.Quote(`{"log":`+quoted+`}`) + `}]}`,
			`{"Message":` + strconv.Quote(` {"Records":[`+c.record+`]}`) + `}`,
		} {
			if got := mapAll(newMapper(t), text); len(got) != 1 || got[0] != want {
				t.Errorf("%s gave %s", text, got)
			}
		}
	}
}

func TestASearchOfMicrosoft365IsOnlyAnEnvelope(t *testing.T) {
	const record = `{"CreationTime":"2026-03-04T12:00:00","Operation":"Set-User"}`
	found := `{"Operations":"Set-User","ResultIndex":7,"AuditData":` + strconv.Quote(record) + `}`
	if got, want := mustMap(t, newMapper(t), found).Raw, mustMap(t, newMapper(t), record).Raw; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMappingsAndEnvelopes(t *testing.T) {
	const list = `{"host":"h","rows":[{"at":1772625600,"do":"a"},{"at":1772625600,"do":"b"}]}`
	const line = `{"at":1772625600,"message":"{\"do\":\"a\",\"by\":{\"id\":\"u\"}}"}`
	for _, c := range []struct{ text, rules, want string }{
		{list, "activity_type=do timestamp=at", `["a"] ["b"]`},
		{list, "activity_type=rows.0.do timestamp=rows.0.at", "one event from a list of 2"},
		{list, "activity_type=rows.do timestamp=rows.at", "as in activity_type=do"},
		{list, "activity_type=host timestamp=rows[1].at", "one event from a list of 2"},
		{`{"rows":[{"at":1772625600,"do":"a"}]}`, "activity_type=rows.0.do timestamp=rows.0.at", `["a"]`},
		{`{"do":"batch","at":1772625600,"events":[{"at":1772625600,"do":"a"},{"at":1772625600,"do":"b"}]}`, "activity_type=do timestamp=at", "one event from a list of 2"},
		{`{"do":"order","at":1772625600,"data":[{"do":"a"},{"do":"b"}]}`, "activity_type=do timestamp=at", `["order",1772625600]`},
		{line, "activity_type=message.do timestamp=at actor.id=message.by.id", `["a","u",1772625600]`},
		{line, "activity_type=do timestamp=at actor.id=by.id", `["a","u",1772625600]`},
		{`{"Username":"ops","Event":` + strconv.Quote(trailCall) + `}`, "actor.id=Username", `["Decrypt","ops"]`},
		{`{"activity_type":"a", }`, "", "take out the comma"},
		{`{"name":"x","tags":[],"meta":{"ts_ms":1}}`, "", "no known format"},
	} {
		results := mapAll(newMapper(t, strings.Fields(c.rules)...), c.text)
		for i, result := range results {
			if result[0] == '{' {
				results[i] = strings.Replace(gjson.Get(result, "[activity_type,actor.id,raw.at]").Raw, `",1772625600]`, `"]`, strings.Count(c.text, "rows"))
			}
		}
		if got := strings.Join(results, " "); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: got %s", c.text, c.rules, got)
		}
	}
}

func TestAMappedUUID(t *testing.T) {
	const id = `"uid":"0195607c-1111-4000-8000-000000000001"`
	m := newMapper(t, "id=uid", "activity_type=do", "context=more")
	first := mustMap(t, m, `{`+id+`,"time":1772625600,"do":"a","more":{"x":1,"y":2.0}}`)
	if second := mustMap(t, m, `{"more":{"y":2,"x":1},"do":"\u0061","time":1772625600,`+id+`}`); first.Raw != second.Raw {
		t.Errorf("one record became\n%s and\n%s", first.Raw, second.Raw)
	}
	const zeros = `{"uid":"` + nilID + `","time":1772625600,"do":"a"}`
	if a, b := mustMap(t, m, zeros).Get("id").Str, mustMap(t, m, zeros).Get("id").Str; a == b || a == nilID {
		t.Errorf("records with a UUID of zeros got the ids %s and %s", a, b)
	}
}
