package source

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Whatever these records have that only raw and the other restricted fields may show is spelled with "secret".
var systemRecords = []struct{ name, record, want string }{
	{"a step of an AWS sign-in",
		`{"eventTime":"2026-03-04T12:00:00Z","eventSource":"signin","eventName":"CheckMfa","serviceEventDetails":{"CheckMfa":"Failure"},"sourceIPAddress":"secret"}`,
		`["CheckMfa","failure"]`},
	{"an S3 call that lists no resources",
		`{"eventTime":"2026-03-04T12:00:00Z","eventSource":"s3.amazonaws.com","eventName":"GetObject","readOnly":true,` +
			`"requestParameters":{"bucketName":"b","key":"k","x-amz-meta":"secret"}}`,
		`["GetObject","success","arn:aws:s3:::b/k",{"readOnly":true,"resources":[{"type":"AWS::S3::Object","ARN":"arn:aws:s3:::b/k"},{"type":"AWS::S3::Bucket","ARN":"arn:aws:s3:::b"}]},{"s3_bucket":"b"}]`},
	{"an AWS call that names two things",
		`{"eventTime":"2026-03-04T12:00:00Z","eventSource":"iam.amazonaws.com","eventName":"AttachRolePolicy",` +
			`"requestParameters":{"policyArn":"arn:p","roleName":"r","ownerName":"secret"}}`,
		`["AttachRolePolicy","success","r",{"resources":[{"type":"iam:role","name":"r"},{"type":"iam:policy","ARN":"arn:p"}]}]`},
	{"an AWS call whose response names what it made",
		`{"eventTime":"2026-03-04T12:00:00Z","eventSource":"ec2.amazonaws.com","eventName":"RunInstances","requestParameters":{"keyName":"secret"},` +
			`"responseElements":{"instancesSet":{"items":[{"instanceId":"i-1"},{"instanceId":"i-2"}]}}}`,
		`["RunInstances","success","i-1",{"resources":[{"type":"ec2:instance","name":"i-1"},{"type":"ec2:instance","name":"i-2"}]}]`},
	{"an AWS call whose name does not say what it acts on",
		`{"eventTime":"2026-03-04T12:00:00Z","eventSource":"iam.amazonaws.com","eventName":"CreateLoginProfile","requestParameters":{"userName":"ops"}}`,
		`["CreateLoginProfile","success","ops",{"resources":[{"type":"iam:user","name":"ops"}]}]`},
	{"an AWS call that names a person",
		`{"eventTime":"2026-03-04T12:00:00Z","eventSource":"account.amazonaws.com","eventName":"PutAlternateContact",` +
			`"requestParameters":{"name":"secret","emailAddress":"secret"}}`,
		`["PutAlternateContact","success"]`},
	{"Kubernetes, with a generated name",
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","verb":"create","stageTimestamp":"2026-03-04T12:00:00Z","user":{"username":"ci"},"impersonatedUser":{"username":"dev"},` +
			`"objectRef":{"namespace":"web"},"responseStatus":{"code":201},"responseObject":{"metadata":{"name":"run-4f"},"data":"secret"}}`,
		`["create","success","ci","web/run-4f",{"impersonated_user":"dev","namespace":"web"}]`},
	{"Google Cloud",
		`{"timestamp":"2026-03-04T12:00:00Z","protoPayload":{"methodName":"storage.buckets.delete","resourceName":"b/1","status":{"code":7,"message":"secret"},` +
			`"authenticationInfo":{"principalEmail":"ci@p.iam"},"requestMetadata":{"callerIp":"secret"},"authorizationInfo":[{"resource":"b/1"},{"resource":"p"}]}}`,
		`["storage.buckets.delete","failure","7","ci@p.iam","b/1",{"resources":["b/1","p"]}]`},
	{"Google Cloud, through a data frame",
		`{"timestamp":"2026-03-04T12:00:00Z","protoPayload":{"methodName":"get","status":{"code":7.0}}}`,
		`["get","failure","7"]`},
	{"an Entra sign-in, through a data frame",
		`{"createdDateTime":"2026-03-04T12:00:00Z","appId":"app","status":{"errorCode":0.0}}`,
		`["Sign-in activity","success","app"]`},
	{"Vault, copied from a web page",
		`{"time":"2026-03-04T12:00:00Z","type":"response","request":{"operation":"read","path":"p"},"error":"Permission\u00a0denied"}`,
		`["read","failure","permission denied","p"]`},
	{"Google Cloud, begun",
		`{"timestamp":"2026-03-04T12:00:00Z","operation":{"id":"o","first":true},"protoPayload":{"methodName":"insert","status":{}}}`,
		`["insert","pending"]`},
	{"Google Cloud, in a CloudEvent",
		`{"specversion":"1.0","type":"written","time":"2026-03-04T12:00:00Z","data":{"protoPayload":{"methodName":"secret","status":{"code":7}}}}`,
		`["written","failure","7"]`},
	{"Azure Monitor",
		`{"time":"3/4/2026 12:00:00 PM","operationName":"VM/WRITE","resourceId":"/VM/1","resultType":"Failure","resultSignature":"Failed.Conflict",` +
			`"callerIpAddress":"secret","identity":{"claims":{"name":"secret","http://schemas.microsoft.com/identity/claims/objectidentifier":"o-1"}}}`,
		`["VM/WRITE","failure","Failed.Conflict","o-1","/VM/1"]`},
	{"Azure's Key Vault",
		`{"time":"2026-03-04T12:00:00Z","operationName":"KeyGet","resourceId":"/KV","resultType":"Success","properties":{"httpStatusCode":403}}`,
		`["KeyGet","failure","403","/KV"]`},
	{"Azure's REST API",
		`{"eventTimestamp":"2026-03-04T12:00:00Z","operationName":{"value":"vm/write"},"status":{"value":"Started"},"caller":"c","resourceId":"/vm/1"}`,
		`["vm/write","pending","c","/vm/1"]`},
	{"an Entra sign-in, from Graph",
		`{"createdDateTime":"2026-03-04T12:00:00Z","appId":"app","userId":"u-1","userPrincipalName":"secret","ipAddress":"secret","status":{"errorCode":50126}}`,
		`["Sign-in activity","failure","50126","u-1","app"]`},
	{"Entra's audit log, from Azure Monitor",
		`{"time":"2026-03-04T12:09:00Z","operationName":"Add user","resourceId":"/t","properties":{"activityDateTime":"2026-03-04T12:00:00Z","result":"timeout",` +
			`"activityDisplayName":"Add user","initiatedBy":{"user":{"id":"u-1","displayName":"secret"}},"targetResources":[{"id":"u-2","displayName":"secret"}]}}`,
		`["Add user","failure","u-1","u-2",{"resources":["u-2"]}]`},
	{"Microsoft 365, whose status is only that of HTTP",
		`{"CreationTime":"2026-03-04T12:00:00","Operation":"UserLoggedIn","ResultStatus":"Succeeded","LogonError":"IdsLocked","UserId":"u","ClientIP":"secret"}`,
		`["UserLoggedIn","failure","IdsLocked","u"]`},
	{"Exchange",
		`{"CreationTime":"2026-03-04T12:00:00","Operation":"Set-Mailbox","ResultStatus":"False","ObjectId":"m","Parameters":"secret"}`,
		`["Set-Mailbox","failure","m"]`},
	{"Okta",
		`{"uuid":"1","published":"2026-03-04T12:00:00Z","eventType":"policy.evaluate","outcome":{"result":"DENY","reason":"for secret"},` +
			`"actor":{"id":"00u1","alternateId":"secret","displayName":"secret"},"target":[{"id":"0oa1","displayName":"secret"}]}`,
		`["policy.evaluate","failure","00u1","0oa1",{"resources":["0oa1"]}]`},
	{"GitHub",
		`{"@timestamp":1772625600000,"_document_id":"d","action":"repo.destroy","actor":"ops","actor_ip":"secret","org":"acme","repo":"acme/web"}`,
		`["repo.destroy","success","ops","acme/web",{"org":"acme"}]`},
	{"Vault",
		`{"time":"2026-03-04T12:00:00Z","type":"response","auth":{"entity_id":"e-1","display_name":"secret"},"error":"* permission denied to secret",` +
			`"request":{"operation":"read","path":"kv/db","remote_address":"secret"}}`,
		`["read","failure","permission denied","e-1","kv/db"]`},
	{"Debezium, through Avro",
		`{"op":"c","after":{"db.t.Value":{"id":{"long":4},"n":"secret"}},"source":{"ts_ms":1772625600000,"schema":{"string":"s"}}}`,
		`["insert","success","4",{"schema":"s"}]`},
	{"Debezium, flattened", `{"id":4,"n":"secret","__deleted":"true","__source_ts_ms":1772625600000}`, `["delete","success","4"]`},
	{"Debezium's change of a schema", `{"ddl":"secret","source":{"ts_ms":1772625600000}}`, `["schema_change","success"]`},
}

func TestSystemsNeedNoMapping(t *testing.T) {
	// These are meant for other files, and must not move a time whose zone the system documents.
	m, err := NewMapper(Options{Zone: time.FixedZone("", 3600), DateOrder: DayFirst})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range systemRecords {
		e := mustMap(t, m, c.record)
		if got := e.Get("[activity_type,outcome,error_code,actor.id,entity.id,context,metadata]").Raw; got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
		if e.Get("timestamp").Str != noon || e.Get("raw").Raw != c.record || validate([]byte(e.Raw)) != nil || mustMap(t, m, c.record).Raw != e.Raw {
			t.Errorf("%s: the time, raw or a replay is wrong: %s", c.name, e.Raw)
		}
		if standard := e.Get("[activity_id,activity_group,activity_status,parent_flow,entity.type,actor.role,actor.actor_type]").Raw; strings.Contains(standard, "secret") {
			t.Errorf("%s shows %s", c.name, standard)
		}
	}
}

// A command line from before a system had a format must go on giving the ids that it gave.
func TestAMappedActivityKeepsALaterFormatAway(t *testing.T) {
	const record = `{"uuid":"1","published":"2026-03-04T12:00:00Z","eventType":"a","actor":{"id":"u"}}`
	e := mustMap(t, newMapper(t, "activity_type=eventType", "timestamp=published"), record)
	if fields(e) != `"activity_type":"a"` || e.Get("id").Str != "019cb8b8-1e00-7ae9-8bcd-24a9def653e6" {
		t.Errorf("got %s", e.Raw)
	}
}

func TestDebeziumReplays(t *testing.T) {
	id := func(record, key string) string {
		e, err := newMapper(t).MapAt([]byte(record), Place{Key: []byte(key)})
		if err != nil {
			t.Fatal(err)
		}
		return gjson.GetBytes(e.JSON, "id").Str
	}
	for record, same := range map[string]bool{
		`{"op":"u","after":{"id":1},"source":{"ts_ms":1772625600000,"lsn":9},"ts_ms":WHEN,"ts_us":WHEN000}`:        true,
		`{"schema":{"é\n":1},"payload":{"op":"u","after":{"id":1},"source":{"ts_ms":1772625600000},"ts_ms":WHEN}}`: true,
		`{"op":"r","after":{"id":1},"source":{"ts_ms":0},"ts_ms":WHEN}`:                                            true,
		`{"id":1,"__op":"u","__source_ts_ms":1772625600000,"__ts_ms":WHEN}`:                                        true,
		`{"op":"r","after":{"id":WHEN},"source":{"ts_ms":1772625600000,"lsn":9},"ts_ms":1}`:                        false,
		`{"op":"u","after":{"id":1,"ts_ms":WHEN},"source":{"ts_ms":1772625600000}}`:                                false,
		`{"id":1,"__op":"u","__ts_ms":WHEN}`:                                                                       false, // Nothing else tells two such changes apart.
	} {
		first, second := strings.ReplaceAll(record, "WHEN", "1772625600001"), strings.ReplaceAll(record, "WHEN", "1772625699999")
		if (id(first, "") == id(second, "")) != same {
			t.Errorf("%s: want the same id: %t", record, same)
		}
	}
	const deletion = `{"op":"d","before":null,"after":null,"source":{"ts_ms":1772625600000,"collection":"c","ord":1}}`
	if id(deletion, `{"id":"1"}`) == id(deletion, `{"id":"2"}`) {
		t.Error("the deletions of two documents are one event")
	}
	for key, want := range map[string]string{
		`{"id":"{\"$oid\": \"ab\"}"}`: "ab", `{"schema":{},"payload":{"id":"\"x\""}}`: "x", `{"sku":"1 0"}`: "1 0", `{"a":1,"b":2}`: `{"a":1,"b":2}`, "\x01": "",
	} {
		if e, err := newMapper(t).MapAt([]byte(deletion), Place{Key: []byte(key)}); err != nil || gjson.GetBytes(e.JSON, "entity.id").Str != want {
			t.Errorf("the key %s gave %s, %v", key, e.JSON, err)
		}
	}
}

func TestADefaultTimeIsOnlyForRecordsThatAreKnownAgain(t *testing.T) {
	const cloudEvent = `{"specversion":"1.0","id":"1","source":"/s","type":"a"}`
	if _, err := newMapper(t).MapAt([]byte(cloudEvent), Place{}); err == nil || !strings.Contains(err.Error(), "--default-time") {
		t.Errorf("got %v", err)
	}
	var events []gjson.Result
	for _, seconds := range []int64{1772625600, 1772629999} {
		m, _ := NewMapper(Options{DefaultTime: time.Unix(seconds, 0)})
		events = append(events, mustMap(t, m, cloudEvent))
		if _, err := m.MapAt([]byte(`{"activity_type":"a"}`), Place{}); err == nil {
			t.Error("a record with no identity took the default time")
		}
	}
	if events[0].Get("timestamp").Str != noon || events[0].Get("id").Str != events[1].Get("id").Str {
		t.Errorf("got %v", events)
	}
}

func TestKubernetesWebhookAndLogFileGiveOneEvent(t *testing.T) {
	const members = `"level":"Metadata","auditID":"a","verb":"get","stageTimestamp":"2026-03-04T12:00:00Z"}`
	logged := mustMap(t, newMapper(t), `{"kind":"Event","apiVersion":"audit.k8s.io/v1",`+members)
	posted := mustMap(t, newMapper(t), `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[{`+members+`]}`)
	if posted.Raw != logged.Raw {
		t.Errorf("the webhook gave\n%s and the file\n%s", posted.Raw, logged.Raw)
	}
}
