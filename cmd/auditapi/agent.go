package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/server"
	"github.com/auditapi/auditapi/internal/site"
	"github.com/auditapi/auditapi/internal/source/agent"
)

// An agentRun is the flags of an agent.
type agentRun struct {
	listen         *listening
	metrics        func(*slog.Logger, *server.Front, ...sampler) func(context.Context) error
	dir, name      string
	tenant         string
	servers        []string
	maxMiB         int64
	keep, interval time.Duration
}

func agentCommand() *cobra.Command {
	var r agentRun
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Take events at a remote site, and forward them when a server answers",
		Long: `Take POST /v1/events into a spool on this disk, and forward the events, in order, to the first
server that answers.

AUDITAPI_KEY is the key for the servers, and needs write. Producers send that key too, unless
AUDITAPI_AGENT_KEYS lists theirs, with commas between them. AUDITAPI_SECRET encrypts the spool.`,
		Example: "  auditapi agent --name plant-7 --server https://audit.example.com --server https://standby.example.com",
		Args:    cobra.NoArgs,
		RunE:    r.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&r.servers, "server", nil, "a server's `URL`; repeatable, best first (default AUDITAPI_URL)")
	once(flags, "name", "the site's `NAME` in the server's list (default this machine's)", setText(&r.name))
	once(flags, "tenant", "the only `TENANT` that is sent the spool's events (default that of the first key to be accepted)", setText(&r.tenant))
	flags.Int64Var(&r.maxMiB, "max-mib", 4096, "the most `MiB` that the spool holds")
	flags.DurationVar(&r.keep, "keep", 7*24*time.Hour, "how long a delivered event is kept, while there is room, in case the log loses it")
	flags.DurationVar(&r.interval, "interval", 10*time.Second, "how often an idle agent checks the log, and the longest pause between tries")
	r.listen, r.metrics = listenFlags(cmd, "127.0.0.1:8081"), metricsFlag(cmd)
	once(cmd.PersistentFlags(), "spool", "the spool's `FOLDER` (default spool in the data folder)", setText(&r.dir))
	cmd.AddCommand(agentStatusCommand(&r), agentVerifyCommand(&r), agentRefusedCommand(&r))
	return cmd
}

func (r *agentRun) run(cmd *cobra.Command, _ []string) (err error) {
	config, err := r.config()
	if err != nil {
		return err
	}
	servers, keys, err := r.parties()
	if err != nil {
		return err
	}
	log, err := newLog(cmd)
	if err != nil {
		return err
	}
	listener, err := r.listen.open(cmd)
	if err != nil {
		return err
	}
	defer listener.Close()
	if os.Getenv("GOGC") == "" { // A site's machine may be small, so garbage is not left to fill --memory as on a server.
		debug.SetGCPercent(100)
	}
	config.Log = log
	spool, err := agent.Open(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, spool.Close()) }()
	if err := spool.Announce(listener.URL); err != nil {
		return err
	}
	cmd.Printf("auditapi is listening on %s as the agent of %s, with its spool in %s\n", listener.URL, config.Name, config.Dir)

	front := server.NewFront(log, r.listen.limits, 1)
	forwarder := &agent.Forwarder{Spool: spool, Servers: servers, Interval: r.interval, Keep: r.keep, Log: log}
	return serve(cmd.Context(), r.metrics(log, front, sampleSpool(spool)),
		func(ctx context.Context) error {
			return front.Serve(ctx, listener, server.NewAgent(front, spool, keys, servers[0].URL()+"/"))
		},
		func(ctx context.Context) error {
			forwarder.Run(ctx)
			return nil
		})
}

func sampleSpool(spool *agent.Spool) sampler {
	return func(ctx context.Context, set gauge) {
		s, err := spool.Status(ctx)
		if set("spool_up", "Whether the spool answered this scrape.", oneIf(err == nil)); err != nil {
			return
		}
		set("spool_problems", "Problems that `auditapi agent status` would name.", float64(len(s.Problems)))
		set("spool_backlog", "Events that wait to be delivered.", float64(s.Backlog))
		set("spool_bytes", "The spool's size.", float64(s.Bytes))
		if s.OldestWaitingAt != nil {
			set("spool_backlog_age_seconds", "How long the oldest event has waited.", time.Since(*s.OldestWaitingAt).Seconds())
		}
	}
}

func (r *agentRun) config() (c agent.Config, err error) {
	switch {
	case r.maxMiB < 1 || r.maxMiB > 1<<30:
		return c, fmt.Errorf("--max-mib must be from 1 to %d", 1<<30)
	case r.keep < 0 || r.interval <= 0:
		return c, errors.New("--interval must be above zero, and --keep not below it")
	}
	host, _ := os.Hostname() // without one, --name is asked for
	c.Name, c.Tenant, c.MaxBytes = cmp.Or(r.name, host), r.tenant, r.maxMiB<<20
	if err := site.CheckName(c.Name); err != nil {
		return c, fmt.Errorf("--name %w", err)
	}
	if c.Secret, err = datadir.EnvSecret(); err != nil {
		return c, err
	}
	c.Dir, err = r.folder()
	return c, err
}

func (r *agentRun) folder() (string, error) {
	if r.dir != "" {
		return r.dir, nil
	}
	data, err := datadir.Locate()
	return filepath.Join(string(data), "spool"), err
}

// minKeyLength is the fewest characters of a producer's key.
const minKeyLength = 20

// parties returns the servers, and the keys of the producers.
func (r *agentRun) parties() (servers []*client.Client, keys []string, err error) {
	urls, key := r.servers, envKey()
	if len(urls) == 0 {
		urls = strings.Fields(os.Getenv("AUDITAPI_URL"))
	}
	if len(urls) == 0 || key == "" {
		return nil, nil, errors.New("an agent needs a server, from --server or AUDITAPI_URL, and in AUDITAPI_KEY a key that can write there")
	}
	for i, url := range urls {
		c, err := client.New(url, key, client.WithRetryBudget(0))
		if err == nil && strings.Contains(url, ",") {
			err = errors.New("its URL has a comma; give --server once for each")
		}
		if err != nil {
			return nil, nil, fmt.Errorf("server %d: %w", i+1, err)
		}
		servers = append(servers, c)
	}
	keys = strings.Fields(strings.ReplaceAll(cmp.Or(os.Getenv("AUDITAPI_AGENT_KEYS"), key), ",", " "))
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return len(key) < minKeyLength }) {
		return nil, nil, fmt.Errorf("each key in AUDITAPI_AGENT_KEYS, or else AUDITAPI_KEY, needs %d or more characters, "+
			"such as the output of `openssl rand -hex 16`", minKeyLength)
	}
	return servers, keys, nil
}
