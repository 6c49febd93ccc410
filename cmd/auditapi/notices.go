package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/outbox"
)

// noticeFlags sets the providers in c, and has cmd refuse to run with only a part of one.
func noticeFlags(cmd *cobra.Command, c *outbox.Config) {
	flags := cmd.Flags()
	flags.Func("public-url", "the `URL` at which people reach this server, for the links in notices; by default where it listens", func(text string) error {
		if u, err := url.Parse(text); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || strings.ContainsAny(text, "?#@ ") {
			return errors.New("it must be a URL such as https://audit.example.com")
		}
		c.PublicURL = strings.TrimRight(text, "/")
		return nil
	})
	smtp := flags.String("smtp", "", "send email through the server at this `URL`: smtp://USER@HOST:587, or smtps://; the password is in AUDITAPI_SMTP_PASSWORD")
	emailFrom := flags.String("smtp-from", "", "the `address` that email comes from")
	var roots *x509.CertPool
	flags.Func("smtp-ca", "trust the mail server by the certificates in this PEM `file`, and not by the system's", func(path string) (err error) {
		roots, err = readRoots(path)
		return err
	})
	account := flags.String("twilio-account", "", "send SMS through the Twilio account with this `SID`; its auth token is in AUDITAPI_TWILIO_TOKEN")
	smsFrom := flags.String("twilio-from", "", "the `number` that SMS come from, or the SID of a messaging service")
	api := flags.String("twilio-url", channel.TwilioURL, "the `URL` of Twilio's API")
	cmd.MarkFlagsRequiredTogether("smtp", "smtp-from")
	cmd.MarkFlagsRequiredTogether("twilio-account", "twilio-from")

	before := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) (err error) {
		password, err := fromEnvironment("AUDITAPI_SMTP_PASSWORD")
		token, err2 := fromEnvironment("AUDITAPI_TWILIO_TOKEN")
		if err := errors.Join(err, err2, before(cmd, args)); err != nil {
			return err
		}
		if *smtp != "" {
			if c.Mailer, err = channel.NewMailer(*smtp, password, *emailFrom, roots); err != nil {
				return fmt.Errorf("--smtp, --smtp-from and AUDITAPI_SMTP_PASSWORD: %w", err)
			}
		}
		if *account != "" {
			if c.Twilio, err = channel.NewTwilio(*api, *account, token, *smsFrom); err != nil {
				return fmt.Errorf("--twilio-account, --twilio-from and AUDITAPI_TWILIO_TOKEN: %w", err)
			}
		}
		return nil
	}
}
