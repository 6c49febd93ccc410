package source

import (
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
)

func TestOutcomes(t *testing.T) {
	// Each case is a record's members, and then any rules.
	for want, cases := range map[string][]string{
		failure: {
			`"error_code":"E7"`, `"error_code":"E7","activity_status":"complete"`, `"why":"E7" error_code=why`, `"outcome":false`, `"outcome":"Failed"`,
			`"r":false outcome=r`, `"r":"False" outcome=r`, `"r":403 outcome=r`, `"r":"503" outcome=r`, `"r":7 outcome=r`, `"r":"PERMISSION_DENIED" outcome=r`,
			`"r":"NOT_FOUND" outcome=r`, `"s":{"code":1} outcome=s.code`, `"success":0 outcome=success`, `"is_error":true outcome=is_error`,
			`"error":"boom" outcome=error`, `"exit_code":127 outcome=exit_code`, `"s":404 activity_status=s`,
			`"success":false`, `"status":500`, `"result":"denied"`, `"error":{"text":"x"}`, `"status":"ok","error_message":"x"`,
			`"transferred":false outcome=transferred`, `"terraform_ok":0 outcome=terraform_ok`, `"failoverSucceeded":false outcome=failoverSucceeded`,
			`"no_errors":false outcome=no_errors`, `"hasErrors":true outcome=hasErrors`, `"ISERROR":true outcome=ISERROR`, `"http_status":0 outcome=http_status`,
			`"grpc_status":"UNKNOWN"`, `"status":"NOT_ALLOWED"`, `"status":"Error:boom"`, `"status":"HTTP\u0020500"`, `"err":"x"`, `"allowed":false`, `"was_successful":false`,
			`"response":{"status":500}`, `"status":{"code":403}`, `"result":{"success":false}`, `"outcome":{"result":"FAILURE"}`, `"status":"Ｆａｉｌｅｄ"`,
		},
		success: {
			`"r":true outcome=r`, `"r":"True" outcome=r`, `"r":204 outcome=r`, `"r":"OK" outcome=r`, `"s":{"code":0} outcome=s.code`, `"success":1 outcome=success`,
			`"failed":false outcome=failed`, `"success":"yes"`, `"status":200,"error":""`, `"outcome":"success","error_code":"E7"`, `"activity_status":"done"`,
			`"transferred":true outcome=transferred`, `"error_free":true outcome=error_free`, `"response":{"status":200}`,
		},
		unknown: {`"error_code":"0"`, `"error_code":"None"`, `"error_code":200`, `"status":3`, `"r":1 outcome=r`, `"r":"shipped" outcome=r`, `"error":null`, `"order":{"status":"failed"}`},
	} {
		for _, c := range cases {
			members, rules, _ := strings.Cut(c, " ")
			e := mustMap(t, newMapper(t, strings.Fields(rules)...), `{"timestamp":1772625600,"activity_type":"a",`+members+`}`)
			if stored, err := event.ParseBatch([]byte(e.Raw)); err != nil || string(stored[0].Values[event.Outcome]) != want {
				t.Errorf("%s gave %s, %v; want %s", c, e.Raw, err, want)
			}
		}
	}
}

// It would otherwise conflict with itself, sent to the API.
func TestAValidEventKeepsItsOutcomeHoweverItIsLaidOut(t *testing.T) {
	const valid = `{"timestamp":"` + noon + `","id":"0195607c-1111-4000-8000-000000000001","activity_type":"a","error_code":"E7"}`
	m := newMapper(t)
	for _, text := range []string{valid, strings.ReplaceAll(valid, ",", ",\n"), `{"value":[` + valid + `]}`} {
		mustMap(t, m, trailCall)
		if got := mustMap(t, m, text).Raw; got != valid {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestErrorsWithinObjects(t *testing.T) {
	for members, want := range map[string]string{
		`"status":{"code":7,"message":"no"}`: failure, `"status":{"code":2,"name":"ACTIVE"}`: "",
		`"errors":[{"field":"name"}]`: failure, `"errors":[]`: "", `"failure_reason":"bad password"`: failure,
		`"error":{"code":5}`: failure, `"error":{"code":0,"message":"OK"}`: "",
	} {
		if got := mustMap(t, newMapper(t), `{"time":1772625600,"activity_type":"a",`+members+`}`).Get("outcome").Str; got != want {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
}
