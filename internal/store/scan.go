package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/keyset"
)

// A scan queues the statements that collect the first rows after a key.
type scan struct {
	*view
	direction
	shape *shape
	after *keyset.Key
	want  int
}

func (s *scan) inSeqOrder(sel selection) {
	q := s.newQuery()
	s.queue(q, "SELECT "+s.shape.narrow+q.bySeq(sel)+" ORDER BY seq_block(seq), seq LIMIT "+q.bind(s.want)).Query(s.collect)
}

// untallied collects from the events above the tallied mark, which no tally can locate.
func (s *scan) untallied(sel selection) {
	if sel = sel.between(s.tallied, AtHead); sel.afterSeq < sel.asOf {
		q := s.newQuery()
		ts, id := s.start(q, sel)
		s.queue(q, "SELECT "+s.shape.narrow+q.bySeq(sel)+s.beyond(ts, id)+s.firstByTime(q.bind(s.want))).Query(s.collect)
	}
}

// located collects from the periods that a locator finds, until it has enough or there are no more.
func (s *scan) located(ctx context.Context, sel selection, locate locator) error {
	for rest := sel.period; !rest.empty() && len(s.rows) < s.want; {
		var periods []period
		var err error
		if periods, rest, err = locate(ctx, rest, int64(s.want)); err != nil {
			return err
		}
		// Most periods hold an event, so the first few are often enough.
		for n := s.want; len(periods) > 0 && len(s.rows) < s.want; n *= 4 {
			some := periods[:min(n, len(periods))]
			periods = periods[len(some):]
			s.inPeriods(sel.within(hull(some)), some)
			if err := s.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// inPeriods collects from periods, which are in the scan's order and whose hull is the selection's period.
//
// Each descent of the index has a single bound on its near side: the key if that lies in the period, and
// otherwise the period's edge. Given both, PostgreSQL may start at the wrong one and read up to the other.
func (s *scan) inPeriods(sel selection, periods []period) {
	q := s.newQuery()
	ts, id := s.start(q, sel)
	limit := q.bind(s.want - len(s.rows))
	if len(periods) == 1 {
		far, edge := " AND ts < ", sel.to
		if s.direction == backward {
			far, edge = " AND ts >= ", sel.from
		}
		s.queue(q, "SELECT "+s.shape.narrow+fromTimeIndex+s.beyond(ts, id)+far+q.time(edge)+q.matching(sel)+s.firstByTime(limit)).Query(s.collect)
		return
	}
	bounds := s.beyond("greatest(lo - 1, "+ts+")", "CASE WHEN lo <= "+ts+" THEN "+id+" ELSE '"+uuid.Max.String()+"' END") + " AND ts < hi"
	if s.direction == backward {
		bounds = s.beyond("least(hi, "+ts+")", "CASE WHEN hi > "+ts+" THEN "+id+" ELSE '"+uuid.Nil.String()+"' END") + " AND ts >= lo"
	}
	// A lateral join can only be a nested loop, so rows come period by period and the limit keeps the first.
	s.queue(q, "SELECT e.* FROM "+q.periods(periods)+", LATERAL (SELECT "+s.shape.narrow+fromTimeIndex+bounds+
		q.matching(sel)+s.firstByTime(limit)+") e LIMIT "+limit).Query(s.collect)
}

// start binds the key that the scan starts beyond: its own, unless the selection's period starts later.
func (s *scan) start(q *query, sel selection) (ts, id string) {
	key := keyset.Key{Timestamp: sel.from - 1, ID: uuid.Max}
	if s.direction == backward {
		key = keyset.Key{Timestamp: sel.to, ID: uuid.Nil}
	}
	if s.after != nil && sel.has(s.after.Timestamp) {
		key = *s.after
	}
	return q.time(key.Timestamp), q.bind([16]byte(key.ID)) + "::uuid"
}

func (s *scan) beyond(ts, id string) string {
	if s.direction == backward {
		return " AND (ts, id) < (" + ts + ", " + id + ")"
	}
	return " AND (ts, id) > (" + ts + ", " + id + ")"
}

func (s *scan) firstByTime(limit string) string {
	return " ORDER BY ts" + s.sql() + ", id" + s.sql() + " LIMIT " + limit
}
