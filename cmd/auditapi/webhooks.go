package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/outbox"
)

func webhooksCommand() *cobra.Command {
	cmd := parentCommand("webhooks", "Post events to a URL, or stream them to a SIEM",
		createWebhookCommand(),
		listResourcesCommand("List the webhooks, and how far each has come", (*client.Client).Webhooks,
			endpointColumns(textColumn("ORIGIN", "origin"), spare(textColumn("FORMAT", "format")), numberColumn("BEHIND", "behind"))...),
		resourceCommand("show", "Print a webhook as JSON", (*client.Client).Webhook),
		editWebhookCommand(),
		resourceCommand("pause", "Have a webhook's events wait in the log", (*client.Client).PauseWebhook),
		resourceCommand("resume", "Have a paused or disabled webhook go on, under your key", (*client.Client).ResumeWebhook),
		rotateSecretCommand(),
		resourceCommand("delete", "Delete a webhook, and print how it stood", (*client.Client).DeleteWebhook))
	cmd.AddCommand(deliveryCommands((*client.Client).WebhookDeliveries, numberColumn("EVENTS", "events"))...)
	return cmd
}

func createWebhookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create URL",
		Short: "Make a webhook, and print its id",
		Long:  "Make a webhook, and print its id. It is sent the new events of the scope or, with --after-seq 0, the whole log.",
		Example: `  auditapi webhooks create https://hooks.example.com/audit --outcome failure
  echo "Authorization: Splunk $HEC_TOKEN" | auditapi webhooks create "$HEC_URL" --format splunk --headers - --after-seq 0`,
		Args: cobra.ExactArgs(1),
	}
	options, scope := webhookOptionFlags(cmd), webhookScopeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		asked := client.NewWebhook{URL: args[0], Scope: *scope, WebhookOptions: *options}
		if cmd.Flags().Changed("after-seq") {
			asked.AfterSeq, asked.Scope.AfterSeq = &scope.AfterSeq, 0
		}
		made, err := c.CreateWebhook(cmd.Context(), asked)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Its requests are signed with %s. It is not shown again.\n", made.Secret)
		if !made.ExpiresAt.IsZero() {
			cmd.PrintErrf("It stops when your key expires, at %s.\n", made.ExpiresAt.UTC().Format(time.RFC3339))
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), made.ID)
		return err
	}
	return cmd
}

func editWebhookCommand() *cobra.Command {
	var options *client.WebhookOptions
	var scope *client.Scope
	var url string
	var everything bool
	cmd := resourceCommand("edit", "Change a webhook, and print it", func(c *client.Client, ctx context.Context, id uuid.UUID) (client.Webhook, error) {
		edit := client.WebhookEdit{URL: url, WebhookOptions: *options}
		if given := !reflect.DeepEqual(*scope, client.Scope{Metadata: map[string][]string{}}); given && everything {
			return client.Webhook{}, errors.New("give either filters or --all-events")
		} else if given || everything {
			edit.Scope = scope
		}
		return c.EditWebhook(ctx, id, edit)
	})
	cmd.Long = "Change what is given of a webhook, and print it. Filters replace its whole scope. Your key answers for it from then on."
	once(cmd.Flags(), "url", "the new `URL`, which drops the headers unless they are given again", setText(&url))
	cmd.Flags().BoolVar(&everything, "all-events", false, "remove its filters")
	options, scope = webhookOptionFlags(cmd), webhookScopeFlags(cmd, "log", "after-seq")
	for _, name := range [...]string{"log", "after-seq"} {
		flag := cmd.Flags().Lookup(name)
		flag.Value = refusal{flag.Value, "a webhook keeps its log and its place in it; create another"}
	}
	return cmd
}

func rotateSecretCommand() *cobra.Command {
	var overlap time.Duration
	cmd := resourceCommand("rotate-secret", "Give a webhook a new secret, and print it with that",
		func(c *client.Client, ctx context.Context, id uuid.UUID) (client.Webhook, error) {
			return c.RotateWebhookSecret(ctx, id, overlap)
		})
	cmd.Flags().DurationVar(&overlap, "overlap", outbox.DefaultOverlap, "how long the old secret signs too; 0s after a leak")
	return cmd
}

func webhookScopeFlags(cmd *cobra.Command, alsoUnused ...string) *client.Scope {
	s := scopeFlags(cmd)
	hideFlags(cmd, append(alsoUnused, "from", "to", "timezone", "fingerprint", "session-id", "retained-only")...)
	return s
}

func webhookOptionFlags(cmd *cobra.Command) *client.WebhookOptions {
	o, flags := &client.WebhookOptions{}, cmd.Flags()
	once(flags, "format", "the `FORMAT` of requests: standard, ndjson, splunk, datadog or otlp", setText(&o.Format))
	once(flags, "batch", "at most `N` events in a request (default 500, or 1 for standard)", func(text string) error {
		if err := setSeq(func(n int64) { o.Batch = int(n) })(text); err != nil || o.Batch == 0 {
			return errors.New("it must be a whole number above 0")
		}
		return nil
	})
	flags.StringSliceVar(&o.Fields, "fields", nil, "comma-separated `PATHS` to send (default standard)")
	once(flags, "headers", "a `FILE` with a line \"NAME: VALUE\" for each header to send, or - for standard input", func(path string) (err error) {
		o.Headers, err = readHeaders(cmd, path)
		return err
	})
	return o
}

// readHeaders takes no header from the command line, where others could read it.
func readHeaders(cmd *cobra.Command, path string) (map[string]string, error) {
	read := func() ([]byte, error) { return os.ReadFile(path) }
	if path == "-" {
		read = func() ([]byte, error) { return io.ReadAll(cmd.InOrStdin()) }
	}
	text, err := read()
	headers := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(string(text))) {
		name, value, ok := strings.Cut(line, ":")
		if _, twice := headers[name]; !ok || twice {
			return nil, errors.New(`each line must be "NAME: VALUE", with a name of its own`)
		}
		headers[name] = strings.TrimSpace(value)
	}
	return headers, err
}
