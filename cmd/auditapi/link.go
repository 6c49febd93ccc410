package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/web"
)

// linkHint goes with a link that was printed without a credential, since it might have ended in a log.
const linkHint = "`auditapi link` prints a link that signs in."

// linkTerms returns what an operator's link allows.
func linkTerms() auth.Terms {
	return auth.Terms{Can: []auth.Permission{auth.Read, auth.Restricted}, Expires: time.Now().UTC().Add(12 * time.Hour).Truncate(time.Second)}
}

func linkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "link",
		Short: "Print a link that opens the web page signed in",
		Long: "Print a link that opens the web page signed in. Whoever has it can read, so keep it out of logs.\n\n" +
			"It uses the database and the secret to make a key named link, which reads, restricted fields included, for 12 hours. " +
			"With AUDITAPI_KEY and no --tenant, it trades that key for a token that reads the standard fields for an hour.",
		Args: cobra.NoArgs,
	}
	tenant := "default"
	once(cmd.Flags(), "tenant", "the `TENANT` to read (default \"default\")", setText(&tenant))
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var link string
		if envKey() != "" && !cmd.Flag("tenant").Changed {
			link, err = linkOfKey(cmd.Context())
		} else {
			link, err = linkOfOperator(cmd, tenant)
		}
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), link)
		}
		return err
	}
	return cmd
}

func linkOfKey(ctx context.Context) (string, error) {
	c, err := connect()
	if err != nil {
		return "", err
	}
	token, err := c.Token(ctx, url.Values{}, time.Hour)
	return web.Link(c.URL(), token.Token), err
}

func linkOfOperator(cmd *cobra.Command, tenant string) (link string, err error) {
	server, err := serverURL()
	if err != nil {
		return "", err
	}
	err = withKeys(cmd, func(ctx context.Context, _ *database, keys *auth.Service) error {
		operator, err := keys.Operator(ctx, tenant)
		if err != nil {
			return err
		}
		key, err := keys.MakeKey(ctx, operator, auth.KeyRequest{Name: "link", Terms: linkTerms()})
		link = web.Link(server, key.Token)
		return err
	})
	return link, err
}

// serverURL returns AUDITAPI_URL, or else the address of the data folder's server.
func serverURL() (string, error) {
	if given := os.Getenv("AUDITAPI_URL"); given != "" {
		return given, nil
	} else if os.Getenv("DATABASE_URL") != "" {
		return "", errors.New("set AUDITAPI_URL to the address of a server")
	}
	dir, err := datadir.Locate()
	if err != nil {
		return "", err
	}
	local, err := dir.ServerURL()
	if err != nil {
		return "", fmt.Errorf("%w: start auditapi serve", err)
	}
	return local, nil
}
