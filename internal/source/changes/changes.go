// Package changes stores the changes of PostgreSQL tables as events, by logical replication.
//
// The slot is the position, and it is moved past a transaction only when all of its events are safe. An id is
// made of the transaction's commit and the change's number within it, so a replay stores nothing twice. Only
// [Setup] makes a slot: one that is gone, or that another has made or moved, stops the consumer, as changes may
// have been passed over. The server holds a transaction until it commits and then sends it row by row, so no more
// than a row of it is held here.
package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/source/feed"
)

// A Source is a database, and the name of the slot and the publication by which it is followed.
type Source struct {
	config *pgx.ConnConfig
	slot   string
}

// DefaultSlot names the slot and the publication, unless another is chosen.
const DefaultSlot = "auditapi"

var slotName = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)

// settings give a value the same exact text on every replay, whatever the role's and the database's defaults.
var settings = map[string]string{
	"DateStyle": "ISO", "IntervalStyle": "iso_8601", "TimeZone": "UTC", "extra_float_digits": "3", "bytea_output": "hex",
	"client_encoding": "UTF8", "wal_sender_timeout": "60s",
	"statement_timeout": "0", "idle_session_timeout": "0",
	// A setup that is frozen must not keep its locks on the application's tables.
	"idle_in_transaction_session_timeout": "20s",
	// A voucher must be on the source's disk before the slot moves.
	"synchronous_commit": "local", "default_transaction_read_only": "off",
}

// New returns the source at a connection string, which libpq's variables and password file complete.
func New(url, slot string) (*Source, error) {
	if !slotName.MatchString(slot) {
		return nil, errors.New("--slot takes up to 63 lower-case letters, digits and underscores")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil { // Its text may quote a password.
		return nil, errors.New("the source is not a connection string such as postgres://user@host/database, or names a file that cannot be read")
	}
	maps.Copy(config.RuntimeParams, settings)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "auditapi")
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	return &Source{config, slot}, nil
}

// Consume returns the sessions of a consumer. Until the database has once answered, a failure to reach it is
// taken for a wrong setting.
func (s *Source) Consume() feed.Session {
	var reached bool
	return func(ctx context.Context, f *feed.Feed) error {
		catalog, err := pgx.ConnectConfig(ctx, s.config)
		if err != nil && !reached {
			return err
		} else if err != nil {
			return classify(err)
		}
		defer catalog.Close(ctx)
		reached = true
		return s.follow(ctx, catalog, f)
	}
}

// passingStates are the classes and codes of SQLSTATE for a lost connection, a conflict with recovery, a lack of
// resources, a shutdown, and a slot that another consumer has, which makes a second consumer a standby.
var passingStates = []string{"08", "40", "53", "57", "55006"}

// classify marks a fault of the connection or the database as passing, unless it is there to stay.
func classify(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && !slices.Contains(passingStates, refusal.Code) && !slices.Contains(passingStates, refusal.Code[:2]) {
		return explain(err)
	}
	return feed.Passing(err)
}

// explain adds what PostgreSQL says beside its message.
func explain(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Detail+refusal.Hint != "" {
		return fmt.Errorf("%w: %s", err, cmp.Or(refusal.Detail, refusal.Hint))
	}
	return err
}
