package erasure

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// An alias is another id of an entity, with the period in which the entity had it. A row of a followed table gets one
// when its key changes. The period matters because other rows may have that key earlier or later.
type alias struct {
	ID       string `json:"id"`
	Database string `json:"database"`
	From     moment `json:"from"`
	Until    moment `json:"until"` // exclusive
}

func (a *alias) spans(e *event.Event) bool {
	return text(e.Values[event.ActivityGroup]) == a.Database && a.From <= momentOf(e) && momentOf(e) < a.Until
}

// maxOtherIDs bounds the ids that an answer names. The system log has a record for each.
const maxOtherIDs = 100

// otherIDs returns the first of the distinct ids of some aliases, and how many there are in all.
func otherIDs(aliases []alias) (first []string, count int) {
	seen := map[string]bool{}
	for _, a := range aliases {
		if !seen[a.ID] && len(first) < maxOtherIDs {
			first = append(first, a.ID)
		}
		seen[a.ID] = true
	}
	return first, len(seen)
}

// A moment is a sort key for the order in which changes were made in the source database, which may differ from the
// order of seq. The events of a change that was split into parts share one moment.
type moment string

const always, never moment = "", "~"

func momentOf(e *event.Event) moment {
	return moment(fmt.Sprintf("%020d%x", int64(e.Timestamp-event.MinTime), e.ID[:14]))
}

func (m moment) next() moment { return m + never }

// An arrival is a change by which a row takes an id: an insert, or a change of its key.
type arrival struct {
	at           moment
	database, id string
	previous     *string
}

const previousLabel = "previous_id"

var arrivalFields = event.ActivityType.Set() | event.ActivityGroup.Set() | event.ParentFlowType.Set() |
	event.EntityType.Set() | event.EntityID.Set() | event.Metadata.Set()

// arrivalOf returns the arrival that e records in a table, if any. It accepts only the events that `consume postgres`
// makes, since other producers may use the label previous_id for something else.
func arrivalOf(e *event.Event, table string) (a arrival, ok bool) {
	activity, previous := string(e.Values[event.ActivityType]), e.Label([]byte(previousLabel))
	if string(e.Values[event.ParentFlowType]) != "transaction" || e.Values[event.EntityID] == nil ||
		activity != "insert" && (activity != "update" || previous == nil) || text(e.Values[event.EntityType]) != table {
		return a, false
	}
	if previous != nil {
		a.previous = new(text(previous))
	}
	a.at, a.database, a.id = momentOf(e), text(e.Values[event.ActivityGroup]), text(e.Values[event.EntityID])
	return a, true
}

func (a arrival) leaves(id string) bool { return a.previous != nil && *a.previous == id }

// text is the inverse of [event.Escape].
func text(escaped []byte) string {
	plain, _ := jsontext.AppendUnquote(nil, `"`+string(escaped)+`"`)
	return string(plain)
}

// rekeys reports whether an event gives a row the id of x's subject in place of another, or the reverse.
func (x *Erasure) rekeys(e *event.Event) bool {
	if x.EntityID == nil || e.Seq > x.AsOf || e.Label([]byte(previousLabel)) == nil {
		return false
	}
	a, ok := arrivalOf(e, *x.EntityType)
	return ok && (a.id == *x.EntityID || a.leaves(*x.EntityID))
}

// A history returns, in order, the changes by which rows took an id or gave it up.
type history func(id string) []arrival

// aliasesOf returns the other ids of the rows that have had id. It follows each row that took id back to its insert.
// It follows the row that gave id up last forward through all its later keys. For a row that gave id up before
// another row took it, it covers only that one change, whose before value belongs to id.
func aliasesOf(id string, of history) (found []alias) {
	// beside splits the history of an id in a's database into the changes before a and those after it.
	beside := func(id string, a arrival) (before, after []arrival) {
		for _, other := range of(id) {
			if other.database == a.database && other.at < a.at {
				before = append(before, other)
			} else if other.database == a.database && other.at > a.at {
				after = append(after, other)
			}
		}
		return before, after
	}
	back := func(a arrival) {
		for a.previous != nil && !a.leaves(id) { // The loop below follows an earlier arrival at id.
			earlier := arrival{at: always}
			if before, _ := beside(*a.previous, a); len(before) > 0 {
				if earlier = before[len(before)-1]; earlier.id != *a.previous { // another row gave that key up
					earlier = arrival{at: earlier.at.next()}
				}
			}
			found, a = append(found, alias{*a.previous, a.database, earlier.at, a.at}), earlier
		}
	}
	forth := func(a arrival) {
		for going := true; going; {
			later := arrival{at: never}
			if _, after := beside(a.id, a); len(after) > 0 {
				later = after[0]
			}
			found, going, a = append(found, alias{a.id, a.database, a.at, later.at}), later.leaves(a.id), later
		}
	}
	for _, a := range of(id) {
		if a.id == id {
			back(a)
		} else if _, after := beside(id, a); len(after) == 0 {
			forth(a)
		} else {
			found = append(found, alias{a.id, a.database, a.at, a.at.next()})
		}
	}
	slices.SortFunc(found, func(a, b alias) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Until, b.Until))
	})
	return slices.Compact(found)
}

// findAliases returns the aliases of x's subject.
func (s *Service) findAliases(ctx context.Context, p *auth.Principal, x *Erasure) (found []alias, err error) {
	known := map[string][]arrival{}
	found = aliasesOf(*x.EntityID, func(id string) []arrival {
		if _, ok := known[id]; !ok && err == nil {
			known[id], err = s.arrivals(ctx, p, x, id)
		}
		return known[id]
	})
	return found, err
}

// arrivals reads the history of an id. The log comes first, as its events may move to the archive meanwhile.
func (s *Service) arrivals(ctx context.Context, p *auth.Principal, x *Erasure, id string) (found []arrival, err error) {
	add := func(e *event.Event) {
		if a, ok := arrivalOf(e, *x.EntityType); ok && e.Seq <= x.AsOf && (a.id == id || a.leaves(id)) {
			found = append(found, a)
		}
	}
	for _, filter := range []string{event.EntityID.Filter(), previousFilter} {
		if err := s.scanLog(ctx, p, x, filter, id, add); err != nil {
			return nil, err
		}
	}
	files, err := s.Archive.Files(ctx, p)
	for i := 0; err == nil && i < len(files); i++ {
		if files[i].FirstSeq() <= x.AsOf {
			err = files[i].Scan(ctx, arrivalFields, add)
		}
	}
	slices.SortFunc(found, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
	return slices.CompactFunc(found, func(a, b arrival) bool { return a.at == b.at }), err
}

const previousFilter = "metadata." + previousLabel

// scanLog yields the inserts and updates of x's table for which the given filter parameter equals id. It may yield an
// event more than once.
func (s *Service) scanLog(ctx context.Context, p *auth.Principal, x *Erasure, filter, id string, yield func(*event.Event)) error {
	params := url.Values{filter: {id}, event.EntityType.Filter(): {*x.EntityType}, event.ActivityType.Filter(): {"insert", "update"}}
	var last int64
	for more := true; more; {
		err := admit.Step(ctx, job, 0, func(ctx context.Context) (err error) {
			last, more, err = s.page(ctx, p, params, store.PageQuery{Scope: scope.Scope{AfterSeq: last}, Fields: arrivalFields}, yield)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
