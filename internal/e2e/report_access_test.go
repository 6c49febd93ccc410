package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func usesOf(run reportRun) []harness.Request {
	return []harness.Request{get(run.path("")), get(run.path("/result")), get(run.path("/manifest")), post(run.path(":cancel"), nil)}
}

func TestARunGivesAKeyNothingThatItCouldNotRead(t *testing.T) {
	f := start(t)
	f.add(f.full().with(event{"actor.id": "u-7"}), f.full().with(event{"actor.id": "u-8"}))
	mine, theirs := f.newKey("acme", everyPermission, "actor_id=u-7"), f.newKey("acme", everyPermission, "actor_id=u-8")
	plain, blind, stranger := f.newKey("acme", "read,export"), f.newKey("acme", "export"), f.newKey("other", everyPermission)

	mine.refused(ordering(`{}`), "outside_pin", "actor_id")
	mine.refused(ordering(`{"resource":"flows","scope":{"actor_id":"u-7"}}`), "outside_pin", "actor_id")
	blind.refused(ordering(`{}`), "forbidden", "read")
	plain.refused(ordering(`{"fields":["raw"]}`), "forbidden", "restricted")
	plain.refused(ordering(`{"scope":{"log":"system"}}`), "forbidden", "admin")

	open, pinned := f.order(ordering(`{}`)), mine.order(ordering(`{"scope":{"actor_id":"u-7"}}`))
	secret, session := f.order(ordering(`{"fields":["raw"]}`)), f.order(ordering(`{"scope":{"session_id":"s"}}`))
	system := f.order(ordering(`{"scope":{"log":"system"}}`))
	for _, c := range []struct {
		caller
		run         reportRun
		code, cause string
	}{
		{mine, open, "not_found", open.ID}, {theirs, pinned, "not_found", pinned.ID}, {stranger, open, "not_found", open.ID},
		{plain, secret, "forbidden", "restricted"}, {plain, session, "forbidden", "restricted"}, {plain, system, "forbidden", "admin"},
		{blind, open, "forbidden", "read"},
	} {
		for _, r := range usesOf(c.run) {
			c.refused(r, c.code, c.cause)
		}
	}
	for i, c := range []struct {
		caller
		want []reportRun
	}{{f.caller, []reportRun{open, pinned, secret, session, system}}, {plain, []reportRun{open, pinned}}, {mine, []reportRun{pinned}}, {theirs, nil}, {stranger, nil}} {
		got := call[struct {
			Items []reportRun `json:"items"`
			Total int         `json:"total_in_scope"`
		}](c.caller, get(reportRuns))
		if got.Total != len(c.want) || !slices.EqualFunc(got.Items, c.want, func(a, b reportRun) bool { return a.ID == b.ID }) {
			t.Errorf("key %d lists %+v", i, got)
		}
		for _, run := range c.want {
			c.resultOf(run)
		}
	}

	// Whoever can write to the database still gets no result that their key could not read.
	pin := scalar[string](t, f.site, `SELECT quote_literal(pin) FROM report_runs WHERE id = '`+pinned.ID+`'`)
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE report_runs SET needs = '{}', pin = `+pin)
	for _, part := range []string{"/result", "/manifest"} {
		plain.refused(get(secret.path(part)), "forbidden", "restricted")
		plain.refused(get(session.path(part)), "forbidden", "restricted")
		plain.refused(get(system.path(part)), "forbidden", "admin")
		mine.refused(get(open.path(part)), "outside_pin", "actor_id")
	}

	f.site.Run("keys", "revoke", strings.Split(f.key, "_")[1])
	harness.Eventually(t, "the maker's revoked key is refused", func() bool { return f.Get(secret.path("/result")).Status == http.StatusUnauthorized })
}

func TestAnExportsCursorGrantsNothing(t *testing.T) {
	f := start(t)
	f.add(f.full())
	type step struct {
		Cursor string `json:"cursor"`
		Index  string `json:"index"`
	}
	line, _, _ := bytes.Cut(f.Do(exporting(`{"fields":["raw"],"format":"parquet"}`)).Body, []byte("\n"))
	first := decode[step](t, line)
	last := func(indexes string) harness.Request {
		return exporting(fmt.Sprintf(`{"cursor":%q,"indexes":[%s]}`, first.Cursor, indexes))
	}
	index := `"` + first.Index + `"`
	f.newKey("acme", "read").refused(last(index), "forbidden", "restricted")
	f.newKey("acme", everyPermission, "actor_id=u").refused(last(index), "outside_pin", "actor_id")
	f.newKey("other", everyPermission).refused(last(index), "invalid_cursor", "cursor")
	// Otherwise the server would sign a footer that leaves out or repeats a row group.
	f.refused(last(""), "invalid_body", "indexes")
	f.refused(last(index+","+index), "invalid_body", "indexes")
	f.serve()
	if res := f.Do(last(index)); !bytes.Contains(res.Body, []byte(`"signature"`)) || !bytes.HasSuffix(res.Body, []byte("PAR1")) {
		t.Errorf("another server ended the export with %v", res)
	}
	if len(f.restrictedReads()) != 1 || scalar[int](t, f.site, `SELECT count(*) FROM report_pieces`) != 0 {
		t.Error("the export was not recorded once, or was stored")
	}
}

func TestRestrictedRunsAreRecordedAndSealed(t *testing.T) {
	f := start(t)
	const session = private + "session"
	e := f.full().with(event{"actor.context": `{"session_id":"` + session + `"}`})
	f.add(e, f.full())
	run := f.order(ordering(`{"scope":{"session_id":"` + session + `"},"fields":["raw"],"format":"ndjson"}`))
	fetches := func() []event { return f.all("log=system&activity_type=report_result_fetched&entity_id=" + run.ID) }
	f.ended(run, "succeeded")
	before := len(fetches())
	sameEvents(t, "the session", linesOf(t, f.resultOf(run)), project(f.log[:1], "raw"))
	if got := fetches(); before != 0 || len(got) != 1 || got[0]["actor.id"] != strings.Split(f.key, "_")[1] {
		t.Errorf("the fetch is on record as %v", got)
	}
	if !slices.ContainsFunc(f.restrictedReads(), func(r event) bool { return strings.Contains(r["context"], e["id"]) && r["actor.actor_type"] == "key" }) {
		t.Error("the record of the run does not name the event that it read")
	}
	for what, text := range map[string][]byte{
		"database": dump(t, f.site), "system log": encode(f.all("log=system")), "run": f.Get(run.path("")).Body,
		"manifest": f.Get(run.path("/manifest")).Body, "server's output": []byte(f.server.Output()),
	} {
		if holds(text, private) {
			t.Errorf("the %s has a restricted value in clear", what)
		}
	}
}
