package format1

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/store"
)

// A Tampered is a log that had been changed in the database before it was converted.
type Tampered struct {
	Tenant   string           `json:"tenant"`
	Log      string           `json:"log"`
	ID       store.LogID      `json:"log_id"`
	Findings []ledger.Finding `json:"findings"`      // the first few
	Rejected int64            `json:"rejected_rows"` // events that are kept in format1_rejects
	Unsigned bool             `json:"unsigned"`      // its seal has been broken, so nothing of it is signed again
}

const maxFindings = 10

func (t Tampered) String() string {
	lines := []string{fmt.Sprintf("The %s log of tenant %s had been changed in the database:", t.Log, t.Tenant)}
	for _, f := range t.Findings {
		if f.First != nil {
			f.Detail = fmt.Sprintf("seq %d to %d: %s", *f.First, *f.Last, f.Detail)
		}
		lines = append(lines, string(f.Fault)+": "+f.Detail)
	}
	if t.Rejected > 0 {
		lines = append(lines, fmt.Sprintf("Rows that are kept in the table format1_rejects, where log = %d: %d.", t.ID, t.Rejected))
	}
	if t.Unsigned {
		lines = append(lines, "Nothing of this log will be signed. Reads of the changed parts fail unless they say retained_only.")
	}
	return strings.Join(lines, "\n  ")
}

// A verdict is what is known of a log when its rows are about to go.
type verdict struct {
	listed
	tenant  auth.Entry
	head    int64
	exists  bool // it has its row in logs
	deleted bool // with its tenant, on purpose

	findings []ledger.Finding
	doubted  []segment.Range // where its segments are not to be trusted
	differs  []segment.Range // where they may lack what its rows have
}

func (v *verdict) readHead(ctx context.Context, st *store.Store) error {
	p := st.Read(int32(v.ID))
	pg.ForEach(p.Queue(`SELECT head FROM logs WHERE id = $1`), []any{&v.head}, func() { v.exists = true })
	pg.ForEach(p.Queue(`SELECT FROM deleted_tenants WHERE id = $1 / 2`), nil, func() { v.deleted = !v.exists && v.tenant.Name == "" })
	return p.Flush(ctx)
}

func (v *verdict) convertible() bool { return v.exists && v.tenant.Operator != nil }

var everySeq = segment.Range{Min: 1, Max: math.MaxInt64 - 1}

// add takes a finding. One that is about neither events nor the seal needs nothing done: `verify` goes on making it.
func (v *verdict) add(f ledger.Finding) {
	if len(v.findings) < maxFindings {
		v.findings = append(v.findings, f)
	}
	switch {
	case f.First != nil:
		seqs := segment.Range{Min: *f.First, Max: min(*f.Last, everySeq.Max)}
		if v.doubted = append(v.doubted, seqs); f.Fault != ledger.BadTree {
			v.differs = append(v.differs, seqs)
		}
	case f.Fault != ledger.BadState && f.Fault != ledger.BadTree:
		v.doubted = append(v.doubted, everySeq)
	}
}

// addRejects makes findings of the rows that are in no segment, which the tree may know nothing of.
func (v *verdict) addRejects(ctx context.Context, p *pg.Pipeline) error {
	reject := func(fault ledger.Fault, first, last int64, detail string) {
		v.add(ledger.Finding{Tenant: v.tenant.Name, Log: v.name(), Fault: fault, First: &first, Last: &last, Detail: detail})
	}
	switch {
	case !v.convertible():
		v.head = 0 // so every row is kept
		v.add(ledger.Finding{Tenant: v.tenant.Name, Log: v.name(), Fault: ledger.Removed, Detail: "the log, its tenant or its key is gone, so no row can be converted"})
	case v.FirstSeq < 1 || v.LastSeq > v.head:
		v.add(ledger.Finding{Tenant: v.tenant.Name, Log: v.name(), Fault: ledger.BadState, Detail: "rows lie before the first seq or beyond the head"})
		v.doubted = append(v.doubted, segment.Empty)
	}
	var first, last int64
	pg.ForEach(p.Queue(`SELECT lower(r), upper(r) - 1 FROM format1_logs, unnest(rejected) r WHERE id = $1`), []any{&first, &last}, func() {
		reject(ledger.Altered, first, last, "a row is damaged, or has the seq of another")
	})
	return p.Flush(ctx)
}

func (v *verdict) name() string {
	if v.ID == store.LogOf(v.ID.Tenant(), scope.SystemLog) {
		return scope.SystemLog
	}
	return scope.EventsLog
}

// settle acts on the verdicts of a tenant's logs, and takes them off the list. That is one transaction, since what it
// does to one log would change what a second check finds in the other.
func (c *Converter) settle(ctx context.Context, verdicts []verdict) error {
	var tampered []Tampered
	err := c.Store.Destroy(ctx, func(tx pgx.Tx) error {
		for i := range verdicts {
			v := &verdicts[i]
			t, err := c.settleLog(ctx, tx, v)
			if err == nil {
				_, err = tx.Exec(ctx, `DELETE FROM format1_logs WHERE id = $1`, v.ID)
			}
			if err != nil {
				return fmt.Errorf("log %d: %w", v.ID, err)
			}
			if t.Findings != nil {
				tampered = append(tampered, t)
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(tampered); i++ {
		c.Report(tampered[i])
	}
	return err
}

func (c *Converter) settleLog(ctx context.Context, tx pgx.Tx, v *verdict) (t Tampered, err error) {
	if v.deleted { // a server had yet to sweep its rows up
		return t, nil
	}
	p := &pg.Pipeline{Conn: tx, Log: int32(v.ID)}
	if err := v.addRejects(ctx, p); err != nil {
		return t, err
	}
	name := cmp.Or(v.tenant.Name, fmt.Sprint("number ", v.ID.Tenant()))
	if t = (Tampered{Tenant: name, Log: v.name(), ID: v.ID, Findings: v.findings, Unsigned: v.doubted != nil}); !t.Unsigned {
		return t, nil
	}
	if t.Rejected, err = v.keepRejects(ctx, tx); err != nil || !v.convertible() {
		return t, err
	}
	r, err := rewrite(ctx, tx, c.Store, v.ID, v.tenant.Operator.TenantKey)
	if err != nil {
		return t, err
	}
	return t, r.Distrust(ctx, v.doubted)
}

// keepRejects copies the rows that the segments may not have as they are, with what it takes to read them, and
// returns how many events that is.
func (v *verdict) keepRejects(ctx context.Context, tx pgx.Tx) (int64, error) {
	seqs := make([]pgtype.Range[int64], len(v.differs))
	for i, r := range v.differs {
		seqs[i] = pgtype.Range[int64]{Lower: r.Min, Upper: r.Max, LowerType: pgtype.Inclusive, UpperType: pgtype.Inclusive, Valid: true}
	}
	const keep = `INSERT INTO format1_rejects (log, source, data) `
	tag, err := tx.Exec(ctx, keep+`SELECT log, 'events', to_jsonb(e) FROM events e
		WHERE log = $1 AND (seq NOT BETWEEN 1 AND $2 OR seq <@ $3::int8multirange)`, v.ID, v.head, pgtype.Multirange[pgtype.Range[int64]](seqs))
	if err == nil && tag.RowsAffected() > 0 {
		_, err = tx.Exec(ctx, keep+`SELECT log, 'words', to_jsonb(w) FROM words w WHERE log = $1`, v.ID)
	}
	if err == nil {
		_, err = tx.Exec(ctx, keep+`SELECT id, 'logs', to_jsonb(l) FROM logs l WHERE id = $1`, v.ID)
	}
	return tag.RowsAffected(), err
}
