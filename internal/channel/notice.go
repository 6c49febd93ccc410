package channel

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Notice tells a person of something. Its Subject and Message are plain text, whatever they look like.
type Notice struct {
	Type      string         `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Subject   string         `json:"subject"`
	Message   string         `json:"message"`
	Link      string         `json:"link,omitempty"`
	Data      jsontext.Value `json:"data,omitempty"`
}

const (
	maxSubject = 200
	maxMessage = 4000
)

// Tidy returns n with a subject of one short line, a message of bounded length, and no control characters in either
// but the message's line breaks.
func (n Notice) Tidy() Notice {
	printable := func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return ' '
		}
		return r
	}
	n.Subject = shorten(strings.Join(strings.Fields(strings.Map(printable, n.Subject)), " "), maxSubject)
	n.Message = shorten(strings.Map(printable, n.Message), maxMessage)
	return n
}

// shorten cuts text to so many bytes, and says so.
func shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes-len("...")], "") + "..."
}

// lines joins those of some texts that are not empty.
func lines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n")
}

// Digest returns one notice that stands for several, of which the last is the newest.
func Digest(notices []Notice) Notice {
	digest := notices[len(notices)-1]
	if len(notices) == 1 {
		return digest
	}
	var list []string
	for _, n := range slices.Backward(notices) {
		list = append(list, n.Timestamp.UTC().Format("Jan 2 15:04:05Z ")+n.Subject)
	}
	digest.Subject, digest.Message = fmt.Sprintf("%d notices, the latest: %s", len(notices), digest.Subject), lines(list...)
	digest.Subject = shorten(digest.Subject, maxSubject)
	return digest
}

// slackText keeps text from being read as a mention or a link with a label.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackRefusals are the bodies with which Slack's incoming webhooks say that trying again will not help.
var slackRefusals = []string{
	"action_prohibited", "channel_is_archived", "channel_not_found", "invalid_payload", "invalid_token", "no_active_hooks", "no_service",
	"no_service_id", "no_team", "no_text", "posting_to_general_channel_denied", "team_disabled", "user_not_found",
}

// Notify posts a notice as the message with an id. The same body serves programs and Slack, which shows its text.
func (c Client) Notify(ctx context.Context, to Target, id string, n Notice) Result {
	body, err := json.Marshal(struct {
		Notice
		Text   string `json:"text"`
		Markup bool   `json:"mrkdwn"`
		Unfurl bool   `json:"unfurl_links"`
	}{Notice: n, Text: slackText.Replace(lines(n.Subject, n.Message, n.Link))})
	if err != nil {
		return Result{Failure: "the notice cannot be written as JSON", Final: true}
	}
	a := c.post(ctx, to, id, jsonType, body)
	if word := strings.TrimSpace(string(a.body)); a.status/100 == 4 && slices.Contains(slackRefusals, word) {
		return Result{Failure: a.Failure + ": " + word, Final: true}
	}
	if a.refused() || a.Unwanted {
		return Result{Failure: a.Failure, Final: true}
	}
	return a.Result
}
