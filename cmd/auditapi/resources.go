package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
)

// idColumn is never cut, since other commands take its value.
var idColumn = column{header: "ID", path: "id", show: gjson.Result.String}

// listResourcesCommand returns one that shows all the resources of a kind.
func listResourcesCommand[T any](short string, read func(*client.Client) client.CompletenessRead[T], columns ...column) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: short, Args: cobra.NoArgs}
	v := viewFlags(cmd, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		all, err := read(c).All(cmd.Context())
		if err != nil {
			return err
		} else if len(all.Items()) == 0 && v.isTable() {
			v.notef("There are none; see `%s --help`.", cmd.Parent().CommandPath())
		}
		return printRows(v, all.Items(), columns...)
	}
	return cmd
}

// resourceCommand returns one that makes a call about one resource, and prints the answer as JSON.
func resourceCommand[T any](name, short string, call func(*client.Client, context.Context, uuid.UUID) (T, error)) *cobra.Command {
	return &cobra.Command{Use: name + " ID", Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		c, id, err := connectFor(cmd, args[0])
		if err != nil {
			return err
		}
		resource, err := call(c, cmd.Context(), id)
		if err != nil {
			return err
		}
		return printJSONLine(cmd.OutOrStdout(), resource)
	}}
}

// connectFor is connect for a command about the resource with an id.
func connectFor(cmd *cobra.Command, arg string) (*client.Client, uuid.UUID, error) {
	id, err := event.ParseID([]byte(arg))
	if err != nil {
		return nil, id, fmt.Errorf("the id %w; `%s list` shows the ids", err, cmd.Parent().CommandPath())
	}
	c, err := connect()
	return c, id, err
}

// storedScopeFlags is scopeFlags for a scope that is kept, which can have no times and no restricted value.
func storedScopeFlags(cmd *cobra.Command, alsoUnused ...string) *client.Scope {
	s := scopeFlags(cmd)
	hideFlags(cmd, append(alsoUnused, "from", "after-seq", "fingerprint", "session-id")...)
	to := cmd.Flags().Lookup("to")
	to.Hidden, to.Value = true, refusal{to.Value, "give recipients with --webhook, --email or --sms"}
	return s
}

// hideFlags is for those of a scope that the server refuses, and says why.
func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		_ = cmd.Flags().MarkHidden(name)
	}
}

// addressFlags returns the addresses that --webhook, --email and --sms will hold.
func addressFlags(cmd *cobra.Command) *[]client.Address {
	to := new([]client.Address)
	flag := func(name, usage string, address func(string) client.Address) {
		cmd.Flags().Func(name, usage+"; may be repeated", func(text string) error {
			*to = append(*to, address(text))
			return nil
		})
	}
	flag("webhook", "post notices to this `URL`, which may be Slack's", func(text string) client.Address { return client.Address{Webhook: text} })
	flag("email", "mail notices to this `ADDRESS`", func(text string) client.Address { return client.Address{Email: text} })
	flag("sms", "text notices to this `NUMBER`", func(text string) client.Address { return client.Address{SMS: text} })
	return to
}

// printMade prints the id of a new resource and, beside that, the secrets of its webhooks.
func printMade(cmd *cobra.Command, id uuid.UUID, to []client.Recipient) error {
	for _, r := range to {
		if r.Secret != "" {
			cmd.PrintErrf("Notices to %s are signed with %s. It is not shown again.\n", r.Webhook, r.Secret)
		}
	}
	if len(to) == 0 {
		cmd.PrintErrln("It has no recipient, so only the system log is told.")
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), id)
	return err
}

func setDuration(set func(time.Duration)) func(string) error {
	return func(text string) error {
		d, ok := scope.ParseDuration(text)
		if set(d); !ok {
			return errors.New("it must be such as 30s, 10m, 1h30m or 7d")
		}
		return nil
	}
}

// A refusal is a flag that a command has only to say what to write instead.
type refusal struct {
	pflag.Value
	advice string
}

func (r refusal) Set(string) error { return errors.New(r.advice) }
