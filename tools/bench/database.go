package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/jackc/pgx/v5"
)

// A database is one that the benchmark owns, on the PostgreSQL server that all contenders share.
type database struct {
	server *url.URL // connects as a superuser, to some other database
	dbname string
}

func (d database) url() string {
	u := *d.server
	u.Path = "/" + d.dbname
	return u.String()
}

func (d database) quoted() string { return pgx.Identifier{d.dbname}.Sanitize() }

// create makes the database unless it exists.
func (d database) create(ctx context.Context) error {
	err := queryRow(ctx, d.server.String(), new(int), "SELECT 1 FROM pg_database WHERE datname = $1", d.dbname)
	if errors.Is(err, pgx.ErrNoRows) {
		return execute(ctx, d.server.String(), "CREATE DATABASE "+d.quoted())
	}
	return err
}

func (d database) drop(ctx context.Context) error {
	return execute(ctx, d.server.String(), "DROP DATABASE IF EXISTS "+d.quoted()+" WITH (FORCE)")
}

// copyFrom replaces the database by a copy of one that nobody is connected to.
func (d database) copyFrom(ctx context.Context, source database) error {
	if err := d.drop(ctx); err != nil {
		return err
	}
	return execute(ctx, d.server.String(), "CREATE DATABASE "+d.quoted()+" TEMPLATE "+source.quoted()+" STRATEGY file_copy")
}

func (d database) label(ctx context.Context) (label string, err error) {
	err = queryRow(ctx, d.server.String(), &label,
		"SELECT coalesce(max(shobj_description(oid, 'pg_database')), '') FROM pg_database WHERE datname = $1", d.dbname)
	return label, err
}

// setLabel also writes out what the load left dirty, which would otherwise slow the measurements that follow.
func (d database) setLabel(ctx context.Context, label string) error {
	var comment string
	err := queryRow(ctx, d.url(), &comment, "SELECT format('COMMENT ON DATABASE %I IS %L', current_database(), $1::text)", label)
	if err != nil {
		return err
	}
	return execute(ctx, d.url(), comment, "CHECKPOINT")
}

// warm leaves no trace in the database, and none in shared_buffers, for which the contenders compete as they run.
func (d database) warm(ctx context.Context) error {
	return execute(ctx, d.url(), "BEGIN", "CREATE EXTENSION IF NOT EXISTS pg_prewarm",
		"SELECT pg_prewarm(oid, 'read') FROM pg_class WHERE relkind IN ('r', 'i', 't') AND oid >= 16384", "ROLLBACK")
}

func execute(ctx context.Context, url string, statements ...string) error {
	return connected(ctx, url, func(conn *pgx.Conn) error {
		for _, sql := range statements {
			if _, err := conn.Exec(ctx, sql); err != nil {
				return fmt.Errorf("%.60s: %w", sql, err)
			}
		}
		return nil
	})
}

func queryRow(ctx context.Context, url string, into any, sql string, args ...any) error {
	return connected(ctx, url, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, sql, args...).Scan(into) })
}

func connected(ctx context.Context, url string, use func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	return errors.Join(use(conn), conn.Close(ctx))
}
