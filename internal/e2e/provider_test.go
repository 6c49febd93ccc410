package e2e

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf16"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

const (
	providerSecret = "secret-of-a-provider"
	twilioAccount  = "AC0123456789abcdef0123456789abcdef"
)

// A postbox has what a mail server, Twilio and Slack have accepted. Each refuses what its provider would, and also
// fails for now while down is set, and for good for an address that has "gone" or 555000 in it.
type postbox struct {
	t     *testing.T
	down  atomic.Bool
	slack string   // its URL, below which each path is a channel
	flags []string // that have a server use the others

	mu       sync.Mutex
	messages map[string][]message // by address
}

type message struct {
	subject, text string
	header        map[string][]string
	body          []byte
}

// newPostbox starts the providers. scheme is smtp, smtps, or plain for a mail server that has no TLS.
func newPostbox(t *testing.T, scheme string) *postbox {
	p := &postbox{t: t, messages: map[string][]message{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /2010-04-01/Accounts/"+twilioAccount+"/Messages.json", p.takeSMS)
	routes.HandleFunc("POST /services/", p.takeSlack)
	web, certified := httptest.NewServer(routes), httptest.NewTLSServer(nil)
	t.Cleanup(web.Close)
	certified.Close()

	roots := filepath.Join(t.TempDir(), "roots.pem")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600) != nil {
		t.Fatal("the mail server cannot be set up:", err)
	}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{postbox: p}, nil }))
	switch secure := (&tls.Config{Certificates: certified.TLS.Certificates}); scheme {
	case "smtp":
		server.TLSConfig = secure
	case "smtps":
		listener = tls.NewListener(listener, secure)
	default:
		scheme, server.AllowInsecureAuth = "smtp", true
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })

	p.slack, p.flags = web.URL+"/services/", []string{
		"--smtp", fmt.Sprintf("%s://audit@%v", scheme, listener.Addr()), "--smtp-from", "Audit <audit@example.com>", "--smtp-ca", roots,
		"--twilio-account", twilioAccount, "--twilio-from", "+14155550199", "--twilio-url", web.URL, "--webhook-allow", "127.0.0.1/32",
	}
	return p
}

// serve starts a server that uses the providers, and knows a secret for them.
func (p *postbox) serve(secret string, flags ...string) *fixture {
	site := harness.Migrated(p.t).With("AUDITAPI_SMTP_PASSWORD="+secret, "AUDITAPI_TWILIO_TOKEN="+secret)
	return startOn(p.t, site, append(flags, p.flags...)...)
}

func (p *postbox) keep(to string, m message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.messages[to] = append(p.messages[to], m)
}

func (p *postbox) of(address string) []message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.messages[address])
}

func (p *postbox) takeSMS(w http.ResponseWriter, r *http.Request) {
	refuse := func(status, code int) { http.Error(w, fmt.Sprintf(`{"code":%d,"status":%d}`, code, status), status) }
	to, text := r.PostFormValue("To"), r.PostFormValue("Body")
	switch account, token, _ := r.BasicAuth(); {
	case account != twilioAccount || token != providerSecret:
		refuse(http.StatusUnauthorized, 20003)
	case p.down.Load():
		refuse(http.StatusTooManyRequests, 20429)
	case r.PostFormValue("From") == "" || text == "" || len(utf16.Encode([]rune(text))) > 1600:
		refuse(http.StatusBadRequest, 21617)
	case strings.Contains(to, "555000"):
		refuse(http.StatusBadRequest, 21610)
	default:
		subject, _, _ := strings.Cut(text, "\n")
		p.keep(to, message{subject: subject, text: text})
		w.WriteHeader(http.StatusCreated)
	}
}

func (p *postbox) takeSlack(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch text := gjson.GetBytes(body, "text").Str; {
	case p.down.Load():
		http.Error(w, "rollup_error", http.StatusInternalServerError)
	case !gjson.ValidBytes(body) || text == "":
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	case strings.Contains(r.URL.Path, "gone"):
		http.Error(w, "channel_not_found", http.StatusNotFound)
	default:
		p.keep("http://"+r.Host+r.URL.Path, message{gjson.GetBytes(body, "subject").Str, text, r.Header, body})
		fmt.Fprint(w, "ok")
	}
}

type mailSession struct {
	*postbox
	known bool
	to    []string
}

func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailSession) Logout() error            { return nil }
func (s *mailSession) Reset()                 { s.to = nil }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.known = user == "audit" && password == providerSecret; !s.known {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(from string, _ *smtp.MailOptions) error {
	if !s.known || from != "audit@example.com" {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch {
	case s.down.Load():
		return &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 7, 1}, Message: "try later"}
	case strings.Contains(to, "gone"):
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no such user"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	m, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	text, err2 := io.ReadAll(quotedprintable.NewReader(m.Body))
	if err != nil || err2 != nil || !strings.HasPrefix(m.Header.Get("Content-Type"), "text/plain") {
		s.t.Errorf("%v, %v in a message with %v", err, err2, m.Header)
	}
	for _, to := range s.to {
		s.keep(to, message{subject: subject, text: string(text), header: m.Header})
	}
	return nil
}
