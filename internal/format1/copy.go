package format1

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/store"
)

// copy gives a log the segments that it lacks up to its head.
func (c *Converter) copy(ctx context.Context, log store.LogID, key *keyring.TenantKey, head int64) error {
	words, err := readDictionary(ctx, c.Store.Read(int32(log)))
	f := &filler{decoder: newDecoder(words, key), head: head}
	for counted := int64(0); err == nil && f.through < head; {
		err = c.Store.Destroy(ctx, func(tx pgx.Tx) error {
			r, err := rewrite(ctx, tx, c.Store, log, key)
			if err != nil {
				return err
			}
			if f.through = r.Covered(); f.through < head {
				err = r.Adopt(ctx, func(b *segment.Builder) (int64, error) { return f.fill(ctx, pg.In(tx, int32(log)), b) })
			}
			c.advance(int(r.Events() - counted))
			counted = r.Events()
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("log %d: %w", log, err)
	}
	return nil
}

// A filler reads the rows of a log into segments.
type filler struct {
	*decoder
	head     int64
	through  int64   // the rows up to this seq have been read
	rejected []int64 // the seqs of those that are not in the segment
}

// A query takes the rows of so many seqs. It starts small, as rows may be large.
const minWindow, maxWindow = 16, 8192

// The rows after seq $2 and up to $3, as the one index that is left can find them.
const between = ` FROM events WHERE log = $1 AND seq > 0 AND seq_block(seq) BETWEEN seq_block($2) AND seq_block($3) AND seq > $2 AND seq <= $3`

// fill adds the next rows to a builder until it is full, and returns the seq at which the segment ends.
func (f *filler) fill(ctx context.Context, p *pg.Pipeline, b *segment.Builder) (through int64, err error) {
	f.rejected = f.rejected[:0]
	for window := minWindow; f.through < f.head && b.Rows() < segment.MaxRows && b.Weight() < segment.MaxWeight; {
		p.Queue(`SELECT `+columns+between+` ORDER BY seq, ctid`, f.through, f.through+min(int64(window), f.head-f.through)).
			Query(func(rows pgx.Rows) error { return f.add(b, rows) })
		before := f.through
		if err := p.Flush(ctx); err != nil {
			return 0, err
		}
		if f.through == before {
			if err := f.skipGap(ctx, p); err != nil {
				return 0, err
			}
		}
		fitting := (segment.MaxWeight - b.Weight()) / (1 + b.Weight()/max(b.Rows(), 1))
		window = min(2*window, maxWindow, segment.MaxRows-b.Rows(), 1+fitting)
	}
	if len(f.rejected) > 0 {
		p.Queue(`UPDATE format1_logs SET rejected = rejected + (SELECT range_agg(int8range(seq - 1, seq, '(]')) FROM unnest($2::bigint[]) seq) WHERE id = $1`, f.rejected)
	}
	return f.through, p.Flush(ctx)
}

// add takes rows in order of seq. Of several with one seq, the first that decodes goes into the segment.
func (f *filler) add(b *segment.Builder, rows pgx.Rows) error {
	for added := int64(0); rows.Next(); {
		row := rows.RawValues()
		seq := bigint(row[seqColumn])
		if seq > f.through && b.Weight() >= segment.MaxWeight {
			break
		}
		if e := f.decode(row); e != nil && seq > added {
			b.Add(e)
			added = seq
		} else {
			f.rejected = append(f.rejected, seq)
		}
		f.through = seq
	}
	rows.Close()
	return rows.Err()
}

// skipGap moves up to the next row, or else to the head.
func (f *filler) skipGap(ctx context.Context, p *pg.Pipeline) error {
	next, seq := f.head, int64(0)
	pg.ForEach(p.Queue(`SELECT seq`+between+` ORDER BY seq_block(seq), seq LIMIT 1`, f.through, f.head), []any{&seq}, func() { next = seq - 1 })
	err := p.Flush(ctx)
	f.through = next
	return err
}
