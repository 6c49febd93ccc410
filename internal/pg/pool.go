package pg

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/migrations"
)

const defaultConnections = 12 // in each pool

// poolConfig returns the settings of a pool of connections to url.
func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	// Bytes are read in binary, which takes a description, so there are two modes: with named statements, and without.
	if config.ConnConfig.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.BeforeConnect = adapt()
	return config, nil
}

// adapt returns a hook that leads a connection to our tables, and does without named statements behind a pooler,
// whose sessions are shared.
func adapt() func(context.Context, *pgx.ConnConfig) error {
	var known atomic.Pointer[endpoint]
	return func(ctx context.Context, config *pgx.ConnConfig) error {
		r := known.Load()
		if r == nil {
			var err error
			if r, err = explore(ctx, config); err != nil {
				return err
			}
			known.Store(r)
		}
		if r.pooled {
			config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		switch {
		case r.onPath:
		case r.pooled:
			setPathForEachTransaction(&config.Config, migrations.Schema)
		default:
			setPathForSession(&config.Config, migrations.Schema)
		}
		return nil
	}
}

// An endpoint is what a URL leads to.
type endpoint struct {
	pooled bool // a pooler shows itself by greeting a client with a process id that is not PostgreSQL's
	onPath bool // the search path finds our tables as it is
}

func explore(ctx context.Context, config *pgx.ConnConfig) (*endpoint, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	var r endpoint
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid() <> $1::bigint, `+migrations.Installed, pgx.QueryExecModeExec, conn.PgConn().PID()).Scan(&r.pooled, &r.onPath)
	return &r, err
}

const tunedKey = "tuned"

// forReads returns a pool's settings with a hook that gives each session those of a read once and for all, unless
// the session is a pooler's or is on Citus. That spares each read the setting of them.
func forReads(config *pgxpool.Config) *pgxpool.Config {
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		tag, err := conn.Exec(ctx, `SELECT `+sessionSettings+` WHERE pg_backend_pid() = $1::bigint AND NOT `+onCitus,
			pgx.QueryExecModeExec, conn.PgConn().PID())
		conn.PgConn().CustomData()[tunedKey] = tag.RowsAffected() == 1
		return err
	}
	return config
}

func tuned(conn *pgx.Conn) bool { return conn.PgConn().CustomData()[tunedKey] == true }
