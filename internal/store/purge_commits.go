package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// commitsLag is how far behind a purge the commits stay, so that a follower who has just been overtaken still
// has its fingerprint checked.
const commitsLag = 1 << 14

// withinCommits returns the seq up to which a purge of a selection has at most limit commits to forget. Its
// events do not bound them, since those of a whole month may have gone at once.
func (v *view) withinCommits(ctx context.Context, sel selection, limit int) (through int64, err error) {
	var last *int64
	v.batch.Queue(`SELECT CASE WHEN count(*) = $4 THEN max(last_seq) END FROM (
			SELECT last_seq FROM commits WHERE log = $1 AND last_seq > $2 AND last_seq <= $3 ORDER BY last_seq LIMIT $4) c`,
		int32(v.log), sel.afterSeq-commitsLag, sel.asOf-commitsLag, limit).QueryRow(func(row pgx.Row) error { return row.Scan(&last) })
	if err := v.flush(ctx); err != nil || last == nil {
		return sel.asOf, err
	}
	return *last + commitsLag, nil
}

// forgetCommits queues the deleting of the commits that have no event left, for a purge of a range of seq.
func (v *view) forgetCommits(after, through int64) {
	v.batch.Queue(`DELETE FROM commits WHERE log = $1 AND last_seq > $2 AND last_seq <= $3 AND NOT EXISTS (
			SELECT FROM (SELECT coalesce(max(last_seq), 0) AS before FROM commits c WHERE log = $1 AND c.last_seq < commits.last_seq) c,
				LATERAL (SELECT FROM events WHERE seq > 0 AND log = $1 AND seq_block(seq) BETWEEN seq_block(before) AND seq_block(last_seq)
					AND seq > before AND seq <= last_seq LIMIT 1) e)`,
		int32(v.log), after-commitsLag, through-commitsLag)
}
