package files

import (
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/source"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "Case ID,Activity,Complete Timestamp,org:resource\nNA,Open,2026-03-14 12:00,Zoë\nNA,Open,2026-03-14 12:00,Zoë\n"
	with := func(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(clean) }
	for name, c := range map[string]struct {
		text, encoding string
		rules          []string
	}{
		"clean":          {text: clean},
		"semicolons":     {text: "\ufeffsep=;\r\n" + with(",", "; ", "\n", ";\r\n") + ";;;\r\n"},
		"tabs and CR":    {text: with(",", "\t", "\n", "\r")},
		"title":          {text: "[Report] \"Q1\", final\n\n" + with("ë\n", "ë\n\n")},
		"other names":    {text: with("Case ID", "case:concept:name", "Activity", "CONCEPT:NAME", "Complete Timestamp", "time:timestamp")},
		"our names":      {text: with("Case ID", "correlation_id", "Activity", "activityType", "Complete ", "", "org:resource", "actor.id")},
		"mapped":         {text: with("Activity", "Step", "org:resource", "By"), rules: []string{"activity_type=step", "actor.id=By"}},
		"fenced":         {text: "```csv\n" + clean + "```\n"},
		"epoch":          {text: with("2026-03-14 12:00", "1773489600000")},
		"Windows's code": {text: with("ë", "\xeb"), encoding: "windows-1252"},
	} {
		got := preview(t, strings.NewReader(c.text), Options{Encoding: c.encoding, Options: source.Options{Zone: time.UTC, Map: c.rules}})
		if len(got.events) != 2 || got.reports != "" || got.events[0].Get("id").Str == got.events[1].Get("id").Str {
			t.Fatalf("%s: got %+v", name, got)
		}
		const want = `["2026-03-14T12:00:00.000000Z","Open","NA","Zoë"]`
		if e := got.events[1].Get("[timestamp,activity_type,parent_flow.correlation_id,actor.id]").Raw; e != want {
			t.Errorf("%s: got %s", name, e)
		}
	}
}

func TestBadRowsAreSetAsideUnderTheirHeader(t *testing.T) {
	const header, short, late = "time,activity,note\n", "1773489600,x\n", "soon,y,\"two\nlines\"\n"
	got := preview(t, strings.NewReader("Title\n"+header+"1773489600,a,5\" disk\n\n"+late+short+header+"1773489600,b,\n"), Options{})
	if got.types != "ab" || got.events[0].Get("raw.note").Str != `5" disk` || got.rejects != header+late+short {
		t.Errorf("got %+v", got)
	}
	if !strings.HasPrefix(got.reports, `5: timestamp "soon"`) || !strings.HasSuffix(got.reports, "7: the row has 2 cells and the header has 3\n") {
		t.Errorf("got %s", got.reports)
	}
}

// column returns what the events have at a path, joined by spaces.
func (o outcome) column(path string) string {
	var values []string
	for _, e := range o.events {
		values = append(values, e.Get(path).String())
	}
	return strings.Join(values, " ")
}

func TestQuotes(t *testing.T) {
	const swallowing = "time,activity,note\n1773489600,a,\"open\n1773489601,b,x\n1773489602,c,9\"\n1773489603,d,y\n"
	tabs := func(text string) string { return strings.ReplaceAll(text, ",", "\t") }
	for _, c := range []struct {
		text          string
		quotes        Quotes
		types, report string
		note          string // of the first event
	}{
		{text: swallowing, types: "d", report: "2: a quote opens a cell that runs on to line 4", note: "y"},
		{text: tabs(swallowing), types: "d", report: "--quotes literal if they are rows", note: "y"},
		{text: tabs("time,activity,note,size\n1773489600,a,\"open\n1773489601,b,x\n1773489602,c,9\",1\n1773489603,d,y,2\n"), types: "d", report: "runs on to line 4", note: "y"},
		{text: "time,activity,note,end\n1773489600,a,\"one\ntwo, three\",1773489601\n", types: "a", note: "one\ntwo, three"},
		{text: "time,activity,note\n1773489600,a,x\x00\x00\x00", types: "a", note: "x"},
		{text: tabs(swallowing), quotes: LiteralQuotes, types: "abcd", note: `"open`},
		{text: swallowing, quotes: CSVQuotes, types: "ad", note: "open\n1773489601,b,x\n1773489602,c,9"},
		{text: "time,activity,note\n1773489600,a,\"open\n1773489601,b,x\n", types: "b", report: "2: a quote opens a cell and is not closed", note: "x"},
		{text: tabs("time,activity,note\n1773489600,a,\"open\n1773489601,b,x\n"), types: "ab", note: `"open`},
		{text: tabs("time,activity,note\n1773489600,a,\"No\" she said\n"), types: "a", note: `"No" she said`},
		{text: tabs("time,activity,note,size\n1773489600,a,\"x,9\"\n"), types: "a", note: `"x`},
		{text: tabs("time,activity,note\n1773489600,a,\"x,\"\"y\"\"\"\n"), types: "a", note: "x\t\"y\""},
		{text: "time,activity,note\r\n1773489600,a,\"1,2,3\r\n4,5,6\"\r\n", types: "a", note: "1,2,3\r\n4,5,6"},
		{text: "note,time,activity\n\"one\ntwo\",1773489600,a\n\x00\x00\x00x,1773489601,b\n", types: "ab", note: "one\ntwo"},
	} {
		got := preview(t, strings.NewReader(c.text), Options{Quotes: c.quotes})
		if got.types != c.types || !strings.Contains(got.reports, c.report) || (c.report == "") != (got.reports == "") || got.events[0].Get("raw.note").Str != c.note {
			t.Errorf("%q with %q: got %+v", c.text, c.quotes, got)
		}
	}
}

// Rows that are already stored depend on this very id, which dates from when the return was dropped.
func TestTheKindOfALineBreakInACellLeavesTheIDAlone(t *testing.T) {
	for _, text := range []string{"time,activity,note\n1773489600,a,\"1\n2\"\n", "time,activity,note\r\n1773489600,a,\"1\r\n2\"\r\n"} {
		if got := preview(t, strings.NewReader(text), Options{}); got.column("id") != "019cec37-b600-7e72-911b-6d12b5f46223" {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestADateAndATimeInSeparateColumns(t *testing.T) {
	for _, c := range []struct{ header, row, rule, want string }{
		{"Date,Time", "2026-03-14,9:05 PM", "", "2026-03-14T21:05"},
		{"Time,Event Date", "21:05:00,14.03.2026 00:00:00", "", "2026-03-14T21:05"},
		{"Date,Start Time,End Time", "2026-03-14,20:00,21:05", "", "2026-03-14T21:05"},
		{"Date,Start Time,End Time", "2026-03-14,23:50,00:10", "", "2026-03-15T00:10"},
		{"Start Date,Start Time,End Date,End Time", "2026-03-12,23:50,2026-03-14,00:10", "", "2026-03-14T00:10"},
		{"Date,End Time", "2026-03-14,2026-03-14 21:05", "", "2026-03-14T21:05"},
		{"Date,Time", "2026-03-14,1899-12-30 21:05:00", "", "2026-03-14T21:05"},
		{"Date,End Time", "2026-03-14,12/30/1899 9:05 PM", "", "2026-03-14T21:05"},
		{"Date,LogTime", "2026-03-14,210500", "", "--map 'timestamp=Date+LogTime'"},
		{"Date,Hour,Minute", "2026-03-14,21,5", "", "may be its time of day"},
		{"Date,Response Time", "2026-03-14,1230", "", "2026-03-14T00:00"},
		{"Date,Duration", "2026-03-14,00:05:00", "", "2026-03-14T00:00"},
		{"Timestamp,Start Time", "2026-03-14 00:00:00,23:50", "", "2026-03-14T00:00"},
		{"Date,Uhrzeit", "2026-03-14,21:05", "", "--map 'timestamp=Date+Uhrzeit'"},
		{"Date,End Time", "2026-03-14,2105", "", "--map 'timestamp=Date+End Time'"},
		{"Date,Uhrzeit", "2026-03-14,21:05", "timestamp=Date+Uhrzeit", "2026-03-14T21:05"},
		{"Date,Uhrzeit", "2026-03-14,21:05", "timestamp=Date", "2026-03-14T00:00"},
		{"Tag,Time", "2026-03-14,21:05", "", "has only a time of day"},
	} {
		o := source.Options{Zone: time.UTC, Map: strings.Fields(c.rule)}
		got := preview(t, strings.NewReader("Activity,"+c.header+"\na,"+c.row), Options{Options: o})
		if !strings.Contains(got.column("timestamp")+got.reports, c.want) {
			t.Errorf("%v: got %+v", c, got)
		}
	}
}

func TestTablesOfOtherSystems(t *testing.T) {
	const logLine = "2026-03-14 12:00:00.000 UTC,\"ops\",\"shop\",81,\"[local]\",69b5.51,3,\"UPDATE\",2026-03-14 11:00:00 UTC,3/7,0,"
	for name, c := range map[string]struct {
		Options
		text, want string
	}{
		"no header": {
			Options: Options{Columns: []string{"timestamp", "actor", "activity_type"}},
			text:    "1773489600;ops;a\n1773489600;ops;b\n", want: `["a","ops"] ["b","ops"]`,
		},
		"pgaudit": {
			text: "Friday" + strings.Repeat(",", 22) + "\n" + logLine + "LOG,00000,\"connection authorized\",,,,,,,,,\"psql\"\n" +
				logLine + "LOG,00000,\"AUDIT: SESSION,4,1,WRITE,UPDATE,TABLE,public.stock,\"\"update stock\nset a=1, b=2\"\",<not logged>\",,,,,,,,,\"psql\"\n" +
				logLine + "ERROR,42501,\"permission denied for table pay\",,,,,,\"update pay\",,,\"psql\"\n",
			want: `["UPDATE","ops","public.stock"] ["UPDATE","ops","failure","42501"]`,
		},
		"CloudTrail's console": {
			text: "User name,Event time,Event source,Event name,Error code,Resources\n" +
				"ops,2026-03-14T12:00:00Z,iam.amazonaws.com,DeleteRole,NoSuchEntity,\"[{\"\"resourceName\"\":\"\"r\"\"}]\"\n" +
				"ops,2026-03-14T12:00:00Z,signin.amazonaws.com,ConsoleLogin,,[]\n",
			want: `["DeleteRole","ops","r","failure","NoSuchEntity"] ["ConsoleLogin","ops"]`,
		},
		"Purview": {
			text: "CreationDate,UserId,Operation,AuditData\n2026-03-14T12:00:00,ops,Set-User,\"{\"\"ResultStatus\"\":\"\"False\"\"}\"\n",
			want: `["Set-User","ops","failure"]`,
		},
		"a path into a cell": {
			Options: Options{Options: source.Options{Map: []string{"entity.id=details.file", "outcome=Details.ok"}}},
			text:    "time,activity,Details\n1773489600,a,\"{\"\"file\"\":\"\"f\"\",\"\"ok\"\":false}\"\n", want: `["a","f","failure"]`,
		},
		"a mapping file": {
			Options: Options{Options: source.Options{Mapping: []byte("match: Door = front\nfields: {activity_type: {text: entry}, actor.id: badge}")}},
			text:    "Time,Door,Badge\n1773489600,front,b-1\n", want: `["entry","b-1"]`,
		},
	} {
		if got := preview(t, strings.NewReader(c.text), c.Options); got.column("[activity_type,actor.id,entity.id,outcome,error_code]") != c.want || got.reports != "" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// Without its cell's JSON, the row would not say that it failed.
func TestACellOfJSONThatIsCutShortIsABadRecord(t *testing.T) {
	got := preview(t, strings.NewReader("CreationDate,Operation,AuditData\n2026-03-14T12:00:00,Set-User,\"{\"\"Result\"\n"), Options{})
	if got.types != "" || !strings.HasPrefix(got.reports, "2: AuditData is not valid JSON") {
		t.Errorf("got %+v", got)
	}
}

func TestATableShowsTheOrderOfItsDates(t *testing.T) {
	for _, c := range []struct{ rows, want string }{
		{"03/05/2026,a,\n17/05/2026,b,", "2026-05-03T00:00:00.000000Z"},
		{"03/05/2026 10:00,a,\n\n05/17/2026 10:00,b,", "2026-03-05T10:00:00.000000Z"},
		{"03/05/2026,a,17/05/2026", "pass --date-order"},
		{"03/05/2026,a,\n17/05/2026,b,\n05/17/2026,c,", "pass --date-order"},
		{"03/05/26,a,\n17/05/26,b,", "pass --date-order"},
		{"46159.5,a,", "serial number"},
	} {
		got := preview(t, strings.NewReader("date,activity,note\n"+c.rows), Options{Options: source.Options{Zone: time.UTC}})
		if all := got.column("timestamp") + got.reports; !strings.Contains(all, c.want) {
			t.Errorf("%q: got %s", c.rows, all)
		}
	}
}

func TestTheConsolesReadOnlyIsABoolean(t *testing.T) {
	got := preview(t, strings.NewReader("Event time,Event source,Event name,Read-only\n1773489600,s3,Get,TRUE\n"), Options{})
	if len(got.events) != 1 || got.events[0].Get("context").Raw != `{"readOnly":true}` {
		t.Errorf("got %+v", got)
	}
}

func TestATableMayHaveAColumnForEachPath(t *testing.T) {
	got := preview(t, strings.NewReader("protoPayload.methodName,protoPayload.status.code,timestamp\nget,7,1773489600\nput,,1773489600\n"), Options{})
	if got.types != "getput" || got.column("outcome") != "failure success" {
		t.Errorf("got %+v", got)
	}
}
