package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/server"
	"github.com/auditapi/auditapi/internal/work"
	"github.com/auditapi/auditapi/web"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the API and its background work",
		Long: "Run the API and its background work, on the PostgreSQL at DATABASE_URL.\n\n" +
			"Without DATABASE_URL it runs a private PostgreSQL in the data folder (AUDITAPI_DATA_DIR), and makes the secret and a first key there.",
		Args: cobra.NoArgs,
	}
	listen := listenFlags(cmd, "127.0.0.1:8080")
	demo := cmd.Flags().Bool("demo", false, "fill a tenant named demo with made-up events, and print its key")
	settings, addReplicas, metrics := serviceFlags(cmd), replicaFlag(cmd), metricsFlag(cmd)
	provider := signInFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		origins, err := server.ParseOrigins(os.Getenv("AUDITAPI_ALLOWED_ORIGINS"))
		if err != nil {
			return fmt.Errorf("AUDITAPI_ALLOWED_ORIGINS: %w", err)
		}
		listener, err := listen.open(cmd)
		if err != nil {
			return err
		}
		defer listener.Close()
		return withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) error {
			if db.dir != "" && db.postgres == nil {
				return fmt.Errorf("another auditapi is running in %s; stop it, or set AUDITAPI_DATA_DIR to another folder", db.dir)
			}
			if err := addReplicas(ctx, db); err != nil {
				return err
			}
			settings.webhooks.PublicURL = cmp.Or(settings.webhooks.PublicURL, listener.URL)
			services := newServices(db, keys, settings)
			greeting, err := welcome(ctx, db, keys, listener.URL, *demo, isTerminal(cmd.OutOrStdout()))
			if err != nil {
				return err
			}
			withdraw := func() error { return nil }
			if db.dir != "" {
				if withdraw, err = db.dir.Announce(listener.URL); err != nil {
					return err
				}
			}
			cmd.Print(greeting)
			front := server.NewFront(db.log, listen.limits, int(db.store.Pool().Config().MaxConns))
			background := admit.NewBackground(listen.limits.Memory)
			front.Gate.BorrowFrom(background)
			return serve(ctx,
				metrics(db.log, front, sampleBudgets(background.Usage), sampleDatabase(db, services)),
				fitCache(&db.store.Cache, listen.limits.Memory, front.Gate.Usage, background.Usage),
				func(ctx context.Context) error { return errors.Join(db.watch(ctx), withdraw()) },
				func(ctx context.Context) error {
					browsers := web.Options{Hosts: origins, Provider: provider(settings.oidc)}
					return front.Serve(ctx, listener, server.New(front, db.store, keys, services, browsers))
				},
				func(ctx context.Context) error {
					work.Run(background.Bind(ctx), db.store.Pool(), db.log, jobsOf(db, services)...)
					return nil
				})
		})
	}
	return cmd
}

// serve runs parts side by side until ctx ends or one of them fails, and then waits for the others.
func serve(ctx context.Context, parts ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, part := range parts {
		group.Go(func() error { return part(ctx) })
	}
	return group.Wait()
}

// watch returns when ctx ends, or fails when the private PostgreSQL does.
func (db *database) watch(ctx context.Context) error {
	var died <-chan struct{}
	if db.postgres != nil {
		died = db.postgres.Done()
	}
	select {
	case <-ctx.Done():
		return nil
	case <-died:
		return errors.New("the private PostgreSQL has stopped")
	}
}
