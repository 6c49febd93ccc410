package source

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/auditapi/auditapi/internal/event"
)

const (
	success = "success"
	failure = "failure"
	pending = "pending"
	unknown = "unknown"
)

// outcomeWords holds the folded words of other systems, beyond those that the server knows as statuses.
// The failures in its last lines are the names of gRPC's and HTTP's codes.
var outcomeWords = func() map[string]string {
	outcomes := map[string]string{unknown: unknown}
	for outcome, words := range map[string]string{
		success: "succeed successfully pass allow allowed granted permit permitted noerror nocontent",
		pending: "start inprogress challenge deferred",
		failure: "deny blocked refused invalid notallowed notauthorized ko nok notok unsuccessful fatal exception partiallysucceeded " +
			"invalidargument deadlineexceeded notfound alreadyexists resourceexhausted outofrange unimplemented " +
			"internal unavailable dataloss unauthenticated cancelled canceled " +
			"badrequest unauthorized forbidden conflict toomanyrequests ratelimit serviceunavailable badgateway gatewaytimeout timedout",
	} {
		for word := range strings.FieldsSeq(words) {
			outcomes[word] = outcome
		}
	}
	return outcomes
}()

// outcomeOfWord returns the outcome that a word or an HTTP status stands for, or "".
func outcomeOfWord(text string) string {
	if i := slices.Index(event.Outcomes[:], text); i >= 0 {
		return event.Outcomes[i]
	}
	text = width.Fold.String(text)
	if code, _, _ := strings.Cut(strings.TrimPrefix(text, "HTTP "), " "); len(code) == 3 && isDigits(code) { // as in "403 Forbidden"
		switch {
		case "100" <= code && code < "400":
			return success
		case "400" <= code && code < "600":
			return failure
		}
	}
	word := fold(text)
	if outcome := event.OutcomeOfStatus(word); outcome != unknown {
		return outcome
	}
	if outcome, known := outcomeWords[word]; known {
		return outcome
	}
	if hasAnySuffix(word, "failed", "failure", "denied", "error") || strings.HasPrefix(word, "failed") {
		return failure
	}
	if start, _, explained := strings.Cut(text, ":"); explained && outcomeOfWord(start) == failure { // as in "Error: no such user"
		return failure
	}
	return ""
}

var (
	namesFailure = regexp.MustCompile(`fail|error|^(is|has)?err|err(no|code|msg)?$|denied|reject|blocked|(un|not)succe|notok$`)
	onlySeemsTo  = regexp.MustCompile(`fail(over|back|safe)|(^not?|without)(error|err|fail)|(error|failure)free`)
)

// isNegative reports whether true, under a folded name, says that something went wrong.
func isNegative(name string) bool {
	return namesFailure.MatchString(onlySeemsTo.ReplaceAllString(name, ""))
}

// outcomeOf returns the outcome that a value stands for, or "". Its name tells what true, 0 and 1 mean.
func outcomeOf(m *meaning, text string) string {
	name, negative, text := m.folded, m.negative(), strings.TrimSpace(text)
	isCode := containsAny(name, "code", "status", "exit", "errno", "grpc") || name == "rc"
	isFlag := negative || containsAny(name, "succe", "allow", "grant", "pass") || strings.HasSuffix(name, "ok")
	either := func(yes bool) string {
		if yes == negative {
			return failure
		}
		return success
	}
	switch strings.ToLower(text) {
	case "true", "yes", "y", "t":
		return either(true)
	case "false", "no", "n", "f":
		return either(false)
	}
	switch n, err := strconv.ParseInt(trimZeros(text), 10, 64); {
	case text == "UNKNOWN" && strings.Contains(name, "grpc"), err == nil && n == 0 && strings.Contains(name, "http"): // 0 is no response.
		return failure
	case err != nil:
		if outcome := outcomeOfWord(text); outcome != "" || !negative {
			return outcome
		}
		return either(isError(text))
	case 100 <= n && n < 600 && !containsAny(name, "exit", "errno"):
		return outcomeOfWord(strconv.FormatInt(n, 10))
	case isFlag && (negative || n == 0 || n == 1):
		return either(n != 0)
	case isCode && n == 0:
		return success
	case isCode || 2 <= n && n <= 16: // gRPC's codes end at 16.
		return failure
	}
	return ""
}

// isError reports whether an error's code or message says that there was one. Many logs fill it in regardless.
func isError(text string) bool {
	switch word := fold(text); word {
	case "none", "null", "nil", "na", "nan", "false", "no":
		return false
	default:
		return strings.Trim(word, "0") != "" && word != "0x0" && outcomeOfWord(text) != success
	}
}

// setOutcome reads the outcome from a value with the given name, and reports whether the value tells it.
func (d *draft) setOutcome(name string, v value) bool {
	text := v.text()
	outcome := text
	if !slices.Contains(event.Outcomes[:], text) {
		if outcome = ""; !v.isNested() {
			outcome = outcomeOf(d.record.names.of(name), text)
		}
	}
	if outcome == "" {
		d.oddOutcome = v
		return false
	}
	if d.outcome, d.oddOutcome = outcome, (value{}); !strings.EqualFold(strings.TrimSpace(text), outcome) {
		d.keepRaw, d.oddOutcome = true, v
	}
	return true
}

// settleOutcome gives the event the outcome that the record states, or else the one that it implies.
func (d *draft) settleOutcome() error {
	if d.strictOutcome && d.outcome == "" && d.oddOutcome.present() {
		return errors.New("outcome must be one of " + strings.Join(event.Outcomes[:], ", ") + ", a boolean, or an HTTP status")
	}
	if d.Values[event.ActivityStatus] == nil && d.oddOutcome.present() && !d.strictOutcome {
		d.set(event.ActivityStatus, d.oddOutcome) // The source's own word for it.
	}
	status := string(d.Values[event.ActivityStatus])
	switch {
	case d.outcome != "":
	case d.hinted == failure || isError(string(d.Values[event.ErrorCode])):
		d.outcome = failure
	case status != "" && event.OutcomeOfStatus(status) != unknown: // The server derives it.
	default:
		if d.outcome = outcomeOfWord(status); d.outcome == "" {
			d.outcome = d.hinted
		}
	}
	if d.outcome != "" {
		d.Values[event.Outcome] = d.keep(d.outcome)
	}
	return nil
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
