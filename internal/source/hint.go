package source

import (
	"strconv"
	"strings"
)

// A hint is how a member that has no field tells the outcome.
type hint uint8

const (
	flagHint   hint = iota + 1 // true or false, 1 or 0, or a code of which 0 is success
	statusHint                 // a word, a boolean or an HTTP status; any other number is an application's own
	errorHint                  // there only if something went wrong
	holderHint                 // an object that may have hints of its own
)

var hints = func() map[string]hint {
	hints := map[string]hint{}
	for h, list := range map[hint]string{
		flagHint:   "success succeeded successful issuccess issuccessful wassuccessful allowed ok failed iserror grpccode grpcstatus exitcode",
		statusHint: "outcome result resultstatus resulttype status statuscode httpstatus httpstatuscode responsecode responsestatus",
		holderHint: "response",
		errorHint:  "error errors err errorcode errormessage errormsg errmsg failurereason exception",
	} {
		for name := range strings.FieldsSeq(list) {
			hints[name] = h
		}
	}
	return hints
}()

// noteHint notes what a member says of the outcome. One that says failure outweighs all others.
func (d *draft) noteHint(m *meaning, v value) {
	if m.hint == 0 || !v.present() || d.hinted == failure {
		return
	}
	var outcome string
	switch text := v.text(); {
	case m.hint == errorHint:
		if holdsError(v) {
			outcome = failure
		}
	case isFailedRPC(v):
		outcome = failure
	case v.isObject():
		for member := range v.children() {
			if inner := d.record.names.ofMember(member); inner.hint != 0 {
				d.noteHint(inner, member)
			} else {
				d.noteHint(d.record.names.of(m.folded+inner.folded), member) // as in status.code
			}
		}
	case v.isArray(), m.hint == holderHint, m.hint == statusHint && isDigits(text) && len(text) != 3:
	default:
		outcome = outcomeOf(m, text)
	}
	if outcome == success || outcome == failure {
		d.hinted = outcome
	}
}

// holdsError is isError for any value. Logs that always fill in an error may write {"code": 0, "message": "OK"}.
func holdsError(v value) bool {
	for child := range v.children() {
		if holdsError(child) {
			return true
		}
	}
	return !v.isNested() && isError(v.text())
}

// isFailedRPC reports whether v is a google.rpc.Status of an error. Code 1 is left out: to many programs it means yes.
func isFailedRPC(v value) bool {
	code, _ := strconv.Atoi(v.member("code").text())
	if code < 2 || code > 16 {
		return false
	}
	for member := range v.children() {
		if name := member.name(); name != "code" && name != "message" && name != "details" {
			return false
		}
	}
	return true
}
