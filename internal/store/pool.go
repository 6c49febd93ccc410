package store

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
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
	// Rows are read in binary, which takes a description, so there are two modes: with named statements, and without.
	switch {
	case config.ConnConfig.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement:
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	case !strings.Contains(url, "default_query_exec_mode"):
		config.BeforeConnect = chooseMode()
	}
	return config, nil
}

// chooseMode returns a hook that does without named statements behind a pooler, whose sessions are shared. A
// pooler shows itself by greeting a client with a process id that is not PostgreSQL's.
func chooseMode() func(context.Context, *pgx.ConnConfig) error {
	var chosen atomic.Int32
	return func(ctx context.Context, config *pgx.ConnConfig) error {
		if chosen.Load() == 0 {
			conn, err := pgx.ConnectConfig(ctx, config)
			if err != nil {
				return err
			}
			defer conn.Close(ctx)
			var pid uint32
			if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid); err != nil {
				return err
			}
			mode := pgx.QueryExecModeCacheStatement
			if pid != conn.PgConn().PID() {
				mode = pgx.QueryExecModeCacheDescribe
			}
			chosen.Store(int32(mode))
		}
		config.DefaultQueryExecMode = pgx.QueryExecMode(chosen.Load())
		return nil
	}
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
