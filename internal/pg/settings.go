package pg

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Settings end with their transaction, so that sessions can be shared; [forReads] has the one exception. The SQL
// gives values of no use.

const onCitus = `(to_regclass('pg_dist_partition') IS NOT NULL)`

// plannerSettings leaves a query one plan, whatever the statistics: through its index, planned once. It goes in a
// query on the log's row, which Citus runs on the log's worker: its coordinator cannot work under them.
const plannerSettings = `set_config('plan_cache_mode', 'force_generic_plan', true) || set_config('jit', 'off', true)
	|| set_config('enable_seqscan', 'off', true) || set_config('enable_bitmapscan', 'off', true)`

// readSettings keeps a frozen server from holding a snapshot for ever, and with it dead rows.
const readSettings = plannerSettings + ` || set_config('idle_in_transaction_session_timeout', '5min', true)`

// sessionSettings are readSettings for a whole session.
var sessionSettings = strings.ReplaceAll(readSettings, "true)", "false)")

// besideLog ends a query for settings that gives one row, and runs wherever log $1 is or was.
const besideLog = ` FROM (SELECT count(*) FROM logs WHERE id = $1) one`

const lockTimeout, idleTimeout = `'10s'`, `'20s'`

// writeSettings keeps a stalled writer from holding its log, and a commit from being acknowledged before
// it is on disk, whatever the database's defaults.
const writeSettings = `set_config('lock_timeout', ` + lockTimeout + `, true)
	|| set_config('idle_in_transaction_session_timeout', ` + idleTimeout + `, true)
	|| set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)`

// onWorkers has Citus repeat each SET LOCAL of a transaction on the workers that it reaches. It sends them the
// whole text that had the SET LOCAL, so each must be a statement of its own.
func onWorkers(ctx context.Context, tx pgx.Tx) error {
	var batch pgx.Batch
	batch.Queue(`SET LOCAL citus.propagate_set_commands = 'local'`)
	batch.Queue(`SET LOCAL lock_timeout = ` + lockTimeout)
	batch.Queue(`SET LOCAL idle_in_transaction_session_timeout = ` + idleTimeout)
	return tx.SendBatch(ctx, &batch).Close()
}
