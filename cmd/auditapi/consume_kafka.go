package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/auditapi/auditapi/internal/source"
	"github.com/auditapi/auditapi/internal/source/feed"
	"github.com/auditapi/auditapi/internal/source/kafka"
)

// A kafkaAccess is the flags that say how to be let in.
type kafkaAccess struct {
	tls                            bool
	ca, cert, key, mechanism, user string
}

func kafkaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kafka",
		Short: "Store the records of Kafka topics as events",
		Long: `Store the records of Kafka topics as events, as a member of a consumer group, until interrupted.
It reads the formats of import, one record a message. An offset is committed only once its event is
stored, and a replay stores nothing twice. The SASL password is in AUDITAPI_KAFKA_PASSWORD, or in the
file that AUDITAPI_KAFKA_PASSWORD_FILE names.`,
		Example: "  auditapi consume kafka --brokers kafka-1:9092,kafka-2:9092 --topic audit",
	}
	var o kafka.Options
	var a kafkaAccess
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Brokers, "brokers", nil, "comma-separated `HOST:PORT` of one or more brokers")
	flags.StringSliceVar(&o.Topics, "topic", nil, "a `TOPIC` to consume; repeatable")
	flags.StringVar(&o.Group, "group", "auditapi", "the consumer `GROUP`")
	once(flags, "dead-letters", "the `TOPIC` for records that cannot be stored (default: an event holds each)", setText(&o.DeadLetters))
	mappingFlags(flags, &o.Options, source.Formats())
	flags.BoolVar(&a.tls, "tls", false, "connect with TLS, which the other --tls flags imply")
	once(flags, "tls-ca", "trust the authorities in this PEM `FILE`, and not the system's", setText(&a.ca))
	once(flags, "tls-cert", "the PEM `FILE` of a client certificate", setText(&a.cert))
	once(flags, "tls-key", "the PEM `FILE` of its key, if that is another", setText(&a.key))
	once(flags, "sasl", "the `MECHANISM`: plain, scram-sha-256 or scram-sha-512", setText(&a.mechanism))
	once(flags, "user", "the SASL `USER` (default: AUDITAPI_KAFKA_USER)", setText(&a.user))
	flags.DurationVar(&o.SessionTimeout, "session-timeout", 30*time.Second, "how long the group waits for a member that has died")
	consumes(cmd, func() (session feed.Session, name string, err error) {
		if o.TLS, err = a.secure(); err != nil {
			return nil, "", err
		}
		if o.SASL, err = a.login(); err != nil {
			return nil, "", err
		}
		session, err = kafka.Consume(o)
		return session, o.Group, err
	})
	return cmd
}

func (a *kafkaAccess) secure() (*tls.Config, error) {
	if !a.tls && a.ca+a.cert+a.key == "" {
		return nil, nil
	}
	config := new(tls.Config)
	if a.ca != "" {
		var err error
		if config.RootCAs, err = readRoots(a.ca); err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
	}
	if a.cert+a.key != "" {
		pair, err := tls.LoadX509KeyPair(a.cert, cmp.Or(a.key, a.cert))
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (a *kafkaAccess) login() (sasl.Mechanism, error) {
	user := cmp.Or(a.user, os.Getenv("AUDITAPI_KAFKA_USER"))
	password, err := fromEnvironment("AUDITAPI_KAFKA_PASSWORD")
	switch {
	case err != nil || a.mechanism+user+password == "":
		return nil, err
	case a.mechanism == "" || user == "" || password == "":
		return nil, errors.New("SASL needs all of --sasl, --user and AUDITAPI_KAFKA_PASSWORD")
	}
	return kafka.Login(a.mechanism, user, password)
}
