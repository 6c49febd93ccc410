package channel

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/textproto"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
)

// emailPattern leaves out names, quotes, and the % and ! by which an address can name another.
var emailPattern = regexp.MustCompile(`^[\w&'*+=/-]+(\.[\w&'*+=/-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$`)

// CheckEmail fails unless text is one bare address.
func CheckEmail(text string) error {
	if len(text) > 254 || !emailPattern.MatchString(text) {
		return errors.New("it must be one address in ASCII, with no name, such as oncall@example.com")
	}
	return nil
}

// Mailbox returns the same for the addresses that providers commonly deliver to one person: those that differ in
// letter case, in dots before the @, or in a tag after a +.
func Mailbox(address string) string {
	local, domain, _ := strings.Cut(strings.ToLower(address), "@")
	local, _, _ = strings.Cut(local, "+")
	return strings.ReplaceAll(local, ".", "") + "@" + domain
}

// A Mailer sends email through the operator's SMTP server, and never without TLS.
type Mailer struct {
	host    string
	options []mail.Option
	from    *netmail.Address
}

// NewMailer returns a Mailer for smtp://USER@HOST:PORT, which uses STARTTLS, or for smtps://. It trusts roots or,
// if that is nil, the system's.
func NewMailer(server, password, from string, roots *x509.CertPool) (*Mailer, error) {
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || strings.Trim(u.RequestURI(), "/") != "" {
		return nil, errors.New("the server must be smtp://USER@HOST:PORT for STARTTLS, or smtps://USER@HOST:PORT; the user and the port are optional")
	}
	if _, given := u.User.Password(); given {
		return nil, errors.New("the password must not be in the URL, where others could read it")
	} else if (u.User.Username() == "") != (password == "") {
		return nil, errors.New("give both a user and a password, or neither")
	}
	m := &Mailer{host: u.Hostname(), options: []mail.Option{
		mail.WithTimeout(attemptTime), mail.WithTLSPolicy(mail.TLSMandatory),
		mail.WithTLSConfig(&tls.Config{ServerName: u.Hostname(), RootCAs: roots, MinVersion: tls.VersionTLS12}),
	}}
	if m.from, err = netmail.ParseAddress(from); err != nil {
		return nil, errors.New(`the sender must be an address, such as "Audit <audit@example.com>"`)
	}
	usualPort := "587"
	if u.Scheme == "smtps" {
		usualPort, m.options = "465", append(m.options, mail.WithSSL())
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), usualPort)) // NewClient checks it
	if m.options = append(m.options, mail.WithPort(port)); password != "" {
		m.options = append(m.options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	_, err = mail.NewClient(m.host, m.options...)
	return m, err
}

// Send mails a notice as the message with an id.
func (m *Mailer) Send(ctx context.Context, to, id string, n Notice) Result {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	client, err := mail.NewClient(m.host, m.options...)
	if errors.Join(err, msg.From(m.from.String()), msg.To(to)) != nil {
		return Result{Failure: "the address is not valid", Final: true}
	}
	msg.SetMessageIDWithValue(id + m.from.Address[strings.LastIndexByte(m.from.Address, '@'):])
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.Subject(strings.ReplaceAll(n.Subject, "=?", "= ?")) // which would begin an encoded word
	msg.SetBodyString(mail.TypeTextPlain, lines(cmp.Or(n.Message, n.Subject)+"\n", n.Link))
	if err = client.DialAndSendWithContext(ctx, msg); msg.IsDelivered() { // whatever went wrong afterwards
		return Result{}
	}
	return judgeSMTP(err)
}

// judgeSMTP takes a 5xx for final only if it is about the recipient or the message. One about the login or the
// sender is the operator's to mend.
func judgeSMTP(err error) Result {
	const whom = "the mail server"
	if e, ok := errors.AsType[*mail.SendError](err); ok && e.ErrorCode() != 0 {
		final := e.ErrorCode()/100 == 5 && e.Reason != mail.ErrSMTPMailFrom
		return Result{Failure: strings.TrimSpace(fmt.Sprint(whom, " answered ", e.ErrorCode(), " ", e.EnhancedStatusCode())), Final: final, Down: !final}
	}
	if e, ok := errors.AsType[*textproto.Error](err); ok {
		return Result{Failure: fmt.Sprint(whom, " answered ", e.Code, " to the greeting or the login"), Down: true}
	}
	if strings.Contains(fmt.Sprint(err), "does not support STARTTLS") { // the library has no value for it
		return Result{Failure: whom + " offers no TLS", Down: true}
	}
	return Result{Failure: explain(err, whom), Down: true}
}
