package channel

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// TwilioURL is where Twilio's API is, outside its regions.
const TwilioURL = "https://api.twilio.com"

const (
	maxSMS     = 1600 // characters that Twilio takes
	maxSMSText = 320  // bytes before the link, as each 153 are paid for
)

var (
	phonePattern   = regexp.MustCompile(`^\+[1-9]\d{6,14}$`)
	accountPattern = regexp.MustCompile(`^AC[0-9a-fA-F]{32}$`)
	servicePattern = regexp.MustCompile(`^MG[0-9a-fA-F]{32}$`)
)

// CheckPhone fails unless text is a number in the form of E.164.
func CheckPhone(text string) error {
	if !phonePattern.MatchString(text) {
		return errors.New("it must be a + and the digits of a number with its country code, such as +14155550100")
	}
	return nil
}

// A Twilio sends SMS through the operator's account.
type Twilio struct {
	messages, account, token, from string
	client                         *http.Client
}

// NewTwilio returns a client that sends from a number, or by a messaging service.
func NewTwilio(api, account, token, from string) (*Twilio, error) {
	u, err := url.Parse(api)
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	addr, _ := netip.ParseAddr(u.Hostname()) // a name is not loopback
	switch {
	case u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !addr.IsLoopback()):
		return nil, errors.New("the URL must be https, or else at a loopback address")
	case !accountPattern.MatchString(account):
		return nil, errors.New("the account's SID must be AC and 32 hex digits")
	case token == "" || from == "":
		return nil, errors.New("it needs the account's auth token, and a sender")
	}
	return &Twilio{
		messages: u.JoinPath("2010-04-01/Accounts", account, "Messages.json").String(), account: account, token: token, from: from,
		client: &http.Client{Timeout: attemptTime, CheckRedirect: noRedirects},
	}, nil
}

// Send hands a notice to Twilio. A link that is too long is left out, since a part of it would lead elsewhere.
func (t *Twilio) Send(ctx context.Context, to string, n Notice) Result {
	text := shorten(lines(n.Subject, n.Message), maxSMSText)
	if linked := lines(text, n.Link); len(linked) <= maxSMS {
		text = linked
	}
	sender := "From"
	if servicePattern.MatchString(t.from) {
		sender = "MessagingServiceSid"
	}
	form := url.Values{"To": {to}, sender: {t.from}, "Body": {text}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.messages, strings.NewReader(form.Encode()))
	if err != nil {
		return Result{Failure: "Twilio's URL is not valid", Down: true}
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth(t.account, t.token)

	// Twilio asks that programs go by the status, as its codes change.
	a := ask(t.client, req, "Twilio")
	if code := gjson.GetBytes(a.body, "code"); a.Failure != "" && code.Type == gjson.Number {
		a.Failure += fmt.Sprint(", with code ", code.Int())
	}
	return Result{Failure: a.Failure, Down: a.Down, Final: a.refused(), RetryAfter: a.RetryAfter}
}
