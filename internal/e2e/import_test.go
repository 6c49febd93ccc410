package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func pushing(query, contentType, body string) harness.Request {
	return withHeader(post("/v1/events:import?"+query, []byte(body)), "Content-Type", contentType)
}

func kubernetesRecord(verb string) string {
	return `{"auditID":"a","stage":"ResponseComplete","verb":"` + verb + `","stageTimestamp":"2026-03-04T12:00:00Z"}`
}

// pushes fails the test unless a request has these numbers of accepted, duplicate and skipped records, and returns their ids.
func (c caller) pushes(r harness.Request, want string) (ids []string) {
	c.t.Helper()
	res := c.send(r)
	if got := gjson.GetBytes(res.Body, "[accepted,duplicates,skipped]").Raw; got != want {
		c.t.Fatalf("%s %.200s: got %v, want %s", r.Target, r.Body, res, want)
	}
	for _, id := range gjson.GetBytes(res.Body, "ids").Array() {
		ids = append(ids, id.Str)
	}
	return ids
}

func TestPushedRecordsGetTheIDsThatTheCommandGives(t *testing.T) {
	f := start(t)
	get, list := kubernetesRecord("get"), kubernetesRecord("list")
	command := f.site.Command("import", "--dry-run", "-")
	command.Stdin = strings.NewReader(get + list)
	printed, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	ids := f.pushes(pushing("timeout=30s", "application/json", `{"kind":"EventList","metadata":{},"items":[`+get+","+list+`]}`), "[2,0,0]")
	if want := gjson.GetBytes(printed, "..#.id").Raw; string(encode(ids)) != want {
		t.Errorf("got the ids %s, and the command %s", ids, want)
	}
	for _, r := range []harness.Request{
		pushing("", "application/json", `[{"timestamp":"2026-03-05T00:00:00Z","message":`+strconv.Quote(get)+`},{"message":`+strconv.Quote(list)+`}]`), // Vector
		pushing("", "application/x-ndjson", `{"date":1.5,"log":`+strconv.Quote(get)+"}\n"+`{"date":2.5,"log":`+strconv.Quote(list)+"}\n"),              // Fluent Bit
		pushing("map=actor.id%3Dverb", "text/plain", get+list),
	} {
		if again := f.pushes(r, "[0,2,0]"); !slices.Equal(again, ids) {
			t.Errorf("%s gave the ids %s, want %s", r.Body, again, ids)
		}
	}
	f.pushes(pushing("", "application/json", `{"kind":"EventList","items":[]}`), "[0,0,0]")
	f.pushes(pushing("", "application/json", `{"kind":"Event","apiVersion":"audit.k8s.io/v1",`+get[1:]), "[0,1,0]") // as the log file has it
	f.pushes(pushing("", "application/json", `{"pod":{"name":"p"},"log":`+get+"}"), "[0,1,1]")
	if res := f.send(pushing("ids=false", "application/x-ndjson", strings.Repeat(get, 200))); gjson.GetBytes(res.Body, "duplicates").Int() != 200 || len(res.Body) > 1000 {
		t.Errorf("Fluent Bit would get %v", res)
	}

	const change = `{"op":"c","after":{"id":%d},"source":{"ts_ms":1772625600000},"ts_ms":%d}`
	f.pushes(pushing("", "application/x-ndjson", fmt.Sprintf(change+change+"null", 1, 5, 1, 6)), "[1,1,1]")
	f.pushes(pushing("", "application/x-ndjson", fmt.Sprintf(change+change, 1, 7, 2, 7)), "[1,1,0]")

	query := url.Values{"timezone": {"+01:00"}, "columns": {"when,what"}, "mapping": {"fields: {timestamp: when, activity_type: what}"}}
	row := f.pushes(pushing(query.Encode(), "text/csv", "2026-03-04 13:00,opened\n"), "[1,0,0]")
	if e := f.event(row[0], "standard"); e["timestamp"] != "2026-03-04T12:00:00.000000Z" || e["activity_type"] != "opened" {
		t.Errorf("the row became %v", e)
	}
}

func TestACloudEventIsOneEventInEveryMode(t *testing.T) {
	f := start(t)
	const structured = `{"specversion":"1.0","id":"1","source":"/shop","type":"paid","subject":"é 7","datacontenttype":"application/json","data":{"n":1}}`
	binary := pushing("", "application/json", `{"n": 1}`)
	for name, value := range map[string]string{"specversion": "1.0", "id": "1", "source": "/shop", "type": "paid", "subject": "%C3%A9%207"} {
		binary.Header.Set("ce-"+name, value)
	}
	ids := f.pushes(binary, "[1,0,0]")
	f.pushes(pushing("", "application/cloudevents+json; charset=UTF-8", structured), "[0,1,0]")
	f.pushes(pushing("", "application/cloudevents-batch+json", "["+structured+"]"), "[0,1,0]")
	if e := f.event(ids[0], "standard"); e["entity.id"] != "é 7" {
		t.Errorf("got %v", e)
	}
}

func TestAPushIsAllOrNothing(t *testing.T) {
	f := start(t)
	const mapped, keyed = "map=id%3Duid&map=activity_type%3Ddo", `{"uid":"0195607c-1111-4000-8000-000000000001","time":1772625600,"do":"%s"}`
	good := kubernetesRecord("get") + "\n"
	f.pushes(pushing(mapped, "application/json", fmt.Sprintf(keyed, "a")), "[1,0,0]")

	if p := f.refused(pushing(mapped, "application/x-ndjson", good+fmt.Sprintf(keyed, "b")), "id_conflict", "already in use"); len(p.Errors) != 1 || p.Errors[0].Index != 1 {
		t.Errorf("got %+v", p)
	}
	f.refused(pushing("", "application/x-ndjson", good+`{"auditID":"b","verb":"get","timestamp":"2026-03-04 12:00"}`), "invalid_body", "item 1: line 2: timestamp")
	f.refused(pushing("", "text/csv", "time,activity\n01/02/2026 10:00Z,a\n"), "invalid_body", "pass date_order=dmy or")
	f.refused(pushing("", "text/plain", `{"items":[`+good), "invalid_body", "not whole")
	f.refused(pushing("", "application/json", `{"a":`+good+`,"b":{"time":1772625600,"action":"x"}}`), "invalid_body", "looks like a record")
	f.refused(pushing("", "text/plain", " "), "invalid_body", "empty")
	f.refused(pushing("", "application/x-ndjson", strings.Repeat(good, 10_001)), "too_large", "10000 events")
	f.refused(pushing("", "application/xml", good), "unsupported_media_type", "text/csv")
	for query, cause := range map[string]string{"format=aws": "format must be one of", "map=x": "FIELD=PATH", "timezone=Mars": "IANA", "rejects=f": "not a parameter"} {
		f.refused(pushing(query, "application/json", good), "invalid_parameter", cause)
	}
	f.pushes(pushing("", "application/json", good), "[1,0,0]")
}

func TestFiltersFindWhatImportedRecordsTouched(t *testing.T) {
	f := start(t)
	const call = `{"eventTime":"2026-03-04T12:00:00Z","eventSource":"%s.amazonaws.com","eventName":"%s","readOnly":%t,%s}`
	f.pushes(pushing("", "application/x-ndjson",
		fmt.Sprintf(call, "s3", "GetObject", true, `"resources":[{"ARN":"arn:aws:s3:::bills/a"},{"ARN":"arn:aws:s3:::bills"}]`)+
			fmt.Sprintf(call, "s3", "PutObject", false, `"requestParameters":{"bucketName":"bills","key":"b"}`)+
			fmt.Sprintf(call, "s3", "DeleteBucket", false, `"requestParameters":{"bucketName":"bills-old"}`)+
			fmt.Sprintf(call, "iam", "AttachRolePolicy", false, `"requestParameters":{"policyArn":"arn:p","roleName":"deploy"}`)+
			`{"impersonatedUser":{"username":"dev"},`+kubernetesRecord("patch")[1:]+kubernetesRecord("list")), "[6,0,0]")
	f.pushes(pushing("", "text/csv", "Event time,Event source,Event name,Read-only\n2026-03-04T12:00:00Z,s3.amazonaws.com,ListBuckets,true\n"), "[1,0,0]")

	for filter, want := range map[string]string{
		`context.resources.ARN = "arn:aws:s3:::bills"`:                              "GetObject PutObject",
		`context.resources.ARN = "arn:aws:s3:::bills" AND context.readOnly = false`: "PutObject",
		`context.readOnly = true`:                                                   "GetObject ListBuckets",
		`context.resources:"deploy"`:                                                "AttachRolePolicy",
		`actor.id = "dev" OR metadata.impersonated_user = "dev"`:                    "patch",
	} {
		var got []string
		for _, e := range f.all("filter=" + url.QueryEscape(filter)) {
			got = append(got, fmt.Sprint(e["activity_type"]))
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s found %v, want %s", filter, got, want)
		}
	}
}
