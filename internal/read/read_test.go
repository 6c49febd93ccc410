package read

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	tt "github.com/auditapi/auditapi/internal/tenanttest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func list(t *testing.T, x *tt.Tenant, p *auth.Principal, query string) (Page, error) {
	t.Helper()
	return Reader{x.Store}.Events(t.Context(), p, tt.Must(scope.ParseList(query, time.Now()))(t), nil)
}

// values returns one member of each item.
func values(items []byte, path string) (found []string) {
	for _, value := range gjson.Get("["+string(items)+"]", "#."+path).Array() {
		found = append(found, value.String())
	}
	return found
}

func TestAWalkKeepsToTheSnapshotOfItsFirstPage(t *testing.T) {
	x := tt.New(t)
	var want []string
	for _, e := range x.Add(slices.Repeat([]string{"ann", "bob"}, 10)...) {
		if string(e.Values[event.ActorID]) == "ann" {
			want = append(want, e.ID.String())
		}
	}
	slices.Sort(want) // The ids begin with their timestamps.

	var got []string
	for cursor, total := "", false; ; total = true { // Only the later pages ask for the total.
		page := tt.Must(list(t, x, x.Admin, fmt.Sprint("actor_id=ann&sort=timestamp&limit=3&include_total=", total, cursor)))(t)
		if page.AsOf != 20 || total && page.Total != 10 || !total && page.Total != keyset.Uncounted {
			t.Errorf("after %d events, as_of is %d and the total %d", len(got), page.AsOf, page.Total)
		}
		if got = append(got, values(page.Items, "id")...); page.NextCursor == "" {
			break
		}
		cursor = "&cursor=" + page.NextCursor
		x.Add("ann", "ann")
	}
	tt.Same(t, "the walk", got, fmt.Sprint(want))
}

func TestACursorServesOnlyItsOwnWalk(t *testing.T) {
	x := tt.New(t)
	x.Add("ann", "ann", "bob")
	cursor := "&cursor=" + tt.Must(list(t, x, x.Admin, "actor_id=ann&limit=1"))(t).NextCursor
	for _, query := range []string{"actor_id=bob", "actor_id=ann&sort=seq", "actor_id=ann&as_of=2"} {
		_, err := list(t, x, x.Admin, query+cursor)
		tt.Refused(t, query, err, problem.InvalidCursor)
	}
	tt.Must(list(t, x, x.Admin, "actor_id=ann&as_of=3&limit=7"+cursor))(t)
}

func TestAReadStaysWithinItsKey(t *testing.T) {
	x := tt.New(t)
	events := x.Add("ann", "bob")
	reader, pinned := x.Key(nil, auth.Read), x.Key(url.Values{"actor_id": {"ann"}}, auth.Read)
	for _, c := range []struct {
		p     *auth.Principal
		query string
		code  problem.Code
	}{
		{x.Key(nil, auth.Write), "", problem.Forbidden},
		{reader, "fields=actor.name", problem.Forbidden},
		{reader, "filter=actor.name%3Dname-1", problem.Forbidden},
		{reader, "log=system", problem.Forbidden},
		{pinned, "", problem.OutsidePin},
		{pinned, "actor_id=ann&actor_id=bob", problem.OutsidePin},
		{pinned, "actor_id=ann", ""},
	} {
		page, err := list(t, x, c.p, c.query)
		if tt.Refused(t, c.query, err, c.code); (len(page.Items) > 0) != (c.code == "") {
			t.Errorf("%q gives %s", c.query, page.Items)
		}
	}

	// By id, an event outside the pin looks like one that does not exist.
	ann, bob := events[0].ID, events[1].ID
	ids := []uuid.UUID{bob, ann, uuid.Max, ann}
	batch := tt.Must(Reader{x.Store}.EventsByID(t.Context(), pinned, scope.EventsLog, ids, event.Projection{Fields: event.Standard}, nil))(t)
	tt.Same(t, "found", values(batch.Items, "id"), fmt.Sprint([]uuid.UUID{ann}))
	tt.Same(t, "missing", batch.Missing, fmt.Sprint([]uuid.UUID{bob, uuid.Max}))
}

func TestRestrictedReadsAreRecordedWithoutTheirValues(t *testing.T) {
	x := tt.New(t)
	events := x.Add("ann", "bob")
	for _, c := range []struct{ query, record string }{
		{"", ""},
		{"actor_id=eve&fields=actor.name", ""},
		{"actor_id=bob&fields=actor.name", fmt.Sprintf(`[["actor.name"],["%v"]]`, events[1].ID)},
		{"filter=actor.name%3Dname-9", `[["actor.name"],[]]`}, // That nobody has the name is an answer too.
	} {
		before := len(x.Records("restricted_read"))
		tt.Must(list(t, x, x.Admin, c.query))(t)
		var got string
		for _, record := range x.Records("restricted_read")[before:] {
			if got += record.Get("context.[fields,ids]").Raw; strings.Contains(record.Raw, "name-") {
				t.Errorf("%q leaves a value in %s", c.query, record.Raw)
			}
		}
		tt.Same(t, c.query, got, c.record)
	}
}

func TestARestrictedValueIsWithheldIfItsReadCannotBeRecorded(t *testing.T) {
	x := tt.New(t)
	x.Add("ann")
	tt.Must(x.Store.Pool().Exec(t.Context(), `ALTER TABLE commits ADD CHECK (last_seq < 0) NOT VALID`))(t)
	if page, err := list(t, x, x.Admin, "fields=actor.name"); err == nil || page.Items != nil {
		t.Errorf("got %s and %v", page.Items, err)
	}
	tt.Must(list(t, x, x.Admin, "fields=actor.id"))(t)
}

func TestADeliveryTakesItsFirstItemAndThenWhatFits(t *testing.T) {
	for maxBytes, want := range map[int]string{1: "1111", 8: "1111", 9: "1111,2222", 14: "1111,2222,3333"} {
		d := &delivery{maxBytes: maxBytes}
		for seq := int64(1); seq <= 3; seq++ {
			if !d.addItem(keyset.Key{Seq: seq}, func(dst []byte) []byte { return fmt.Append(dst, 1111*seq) }) {
				break
			}
		}
		if n := strings.Count(want, ",") + 1; string(d.json) != want || len(d.ids) != n || d.last.Seq != int64(n) || d.full != (n < 3) {
			t.Errorf("%d bytes take %s, with %d ids up to seq %d; full is %v", maxBytes, d.json, len(d.ids), d.last.Seq, d.full)
		}
	}
}
