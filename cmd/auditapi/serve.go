package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/server"
	"github.com/auditapi/auditapi/internal/work"
)

const drainTime = 20 * time.Second

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the API and its background work",
		Long: "Run the API and its background work, on the PostgreSQL at DATABASE_URL.\n\n" +
			"Without DATABASE_URL it runs a private PostgreSQL in the data folder (AUDITAPI_DATA_DIR), and makes the secret and a first key there.",
		Args: cobra.NoArgs,
	}
	addr := cmd.Flags().String("addr", "127.0.0.1:8080", "the address to listen on")
	demo := cmd.Flags().Bool("demo", false, "fill a tenant named demo with made-up events, and print its key")
	settings := serviceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		allowOrigins, err := server.AllowOrigins(os.Getenv("AUDITAPI_ALLOWED_ORIGINS"))
		if err != nil {
			return fmt.Errorf("AUDITAPI_ALLOWED_ORIGINS: %w", err)
		}
		listener, err := net.Listen("tcp", *addr)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --addr", err)
		}
		defer listener.Close()
		tuneCollector()
		return withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) error {
			if db.dir != "" && db.postgres == nil {
				return fmt.Errorf("another auditapi is running in %s; stop it, or set AUDITAPI_DATA_DIR to another folder", db.dir)
			}
			if err := db.store.PreparePartitions(ctx, time.Now()); err != nil {
				db.log.WarnContext(ctx, "events go to the catch-all partition for now", "error", err)
			}
			services := newServices(db, keys, settings)
			url := localURL(listener)
			greeting, err := welcome(ctx, db, keys, url, *demo)
			if err != nil {
				return err
			}
			withdraw := func() error { return nil }
			if db.dir != "" {
				if withdraw, err = db.dir.Announce(url); err != nil {
					return err
				}
			}
			cmd.Print(greeting)
			return serve(ctx, db, listener, allowOrigins(server.New(db.store, keys, services, db.log)), jobsOf(db, services), withdraw)
		})
	}
	return cmd
}

// serve runs until ctx ends or a part fails. Then it calls stopping, and lets requests in progress finish.
func serve(ctx context.Context, db *database, listener net.Listener, handler http.Handler, jobs []work.Job, stopping func() error) error {
	httpServer := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(db.log.Handler(), slog.LevelWarn),
	}
	var postgresDied <-chan struct{}
	if db.postgres != nil {
		postgresDied = db.postgres.Done()
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		work.Run(ctx, db.store.Pool(), db.log, jobs...)
		return nil
	})
	group.Go(func() error {
		if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() (err error) {
		select {
		case <-ctx.Done():
		case <-postgresDied:
			err = errors.New("the private PostgreSQL has stopped")
		}
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
		defer cancel()
		return errors.Join(err, stopping(), httpServer.Shutdown(drain), httpServer.Close())
	})
	return group.Wait()
}

// localURL returns the URL at which programs on this machine reach a listener.
func localURL(listener net.Listener) string {
	addr, _ := listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("http://127.0.0.1:%d", addr.Port)
	}
	return "http://" + addr.String()
}

// tuneCollector trades a bounded amount of memory for time, unless the operator has chosen otherwise. The
// server's live heap is small, so by default it would collect every few requests.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(800)
		debug.SetMemoryLimit(384 << 20)
	}
}
