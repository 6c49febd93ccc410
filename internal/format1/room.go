package format1

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Room returns how many more bytes of disk the rest of a conversion may take.
//
// Segments take no more than the rows did without their indexes, which is so only for values that do not compress.
// They are written once more, to the write-ahead log, of which PostgreSQL keeps about max_wal_size. Against that
// stand the segments that are there, and the indexes that go before the first is written.
func Room(ctx context.Context, pool *pgxpool.Pool) (room int64, err error) {
	var citus bool
	if err := pool.QueryRow(ctx, `SELECT to_regclass('pg_dist_partition') IS NOT NULL`).Scan(&citus); err != nil {
		return 0, err
	}
	size := func(function string) string {
		if citus {
			return `CASE WHEN relid IN (SELECT logicalrelid FROM pg_dist_partition) THEN citus_` + function + `(relid) ELSE pg_` + function + `(relid) END`
		}
		return `pg_` + function + `(relid)`
	}
	var rows, indexes, written, wal int64
	err = pool.QueryRow(ctx, `
		SELECT coalesce(sum(`+size("table_size")+`), 0)::bigint, coalesce(sum(`+size("total_relation_size")+` - `+size("table_size")+`), 0)::bigint,
			(SELECT coalesce(`+size("table_size")+`, 0) FROM to_regclass('chunks') relid), pg_size_bytes(current_setting('max_wal_size'))
		FROM pg_partition_tree(to_regclass('events')) WHERE isleaf`).Scan(&rows, &indexes, &written, &wal)
	left := max(rows-written, 0)
	return max(left-indexes*3/4, 0) + min(left, wal), unlessDropped(err) // one small index stays
}
