package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/client"
)

func TestTheClientSetsPoliciesAndHoldsAndPurges(t *testing.T) {
	f := startManual(t)
	f.add(f.events(200)...)
	c, err := client.New(f.server.URL, f.key)
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	if _, err := c.SetGroupRetention(ctx, "", "2s"); !errors.Is(err, client.ErrInvalid) {
		t.Fatalf("a policy for an empty group: %v", err)
	}
	if p, err := c.SetGroupRetention(ctx, "green", "forever"); err != nil || p != (client.Policy{ActivityGroup: "green", Keep: "forever"}) {
		t.Fatalf("a group's policy: %+v, %v", p, err)
	}
	if p, err := c.SetRetention(ctx, "2s"); err != nil || p.Keep != "2s" || p.NextPurgeAt.IsZero() {
		t.Fatalf("the tenant's policy: %+v, %v", p, err)
	}
	hold, err := c.PlaceHold(ctx, client.Scope{Outcome: []string{"failure"}}, "Case 17")
	if err != nil || hold.Scope.Encode() != "outcome=failure" || hold.Reason != "Case 17" {
		t.Fatalf("the hold: %+v, %v", hold, err)
	}
	f.awaitAge()

	want := int64(f.log.forget(func(e event) bool { return e["activity_group"] != "green" && e["outcome"] != "failure" }))
	preview, err := c.PreviewPurge(ctx)
	if err != nil || preview.Events != want || preview.Held == 0 || f.count("") != 200 {
		t.Fatalf("a preview of %d events: %+v, %v", want, preview, err)
	}
	// A report run that cannot finish yet makes the purge ask more than once.
	obstacle := connect(t, f.site.DatabaseURL)
	execute(t, obstacle, `BEGIN`, `LOCK TABLE report_pieces IN SHARE MODE`)
	if _, err := c.StartRun(ctx, client.Extract{}, client.RunOptions{}); err != nil {
		t.Fatal(err)
	}
	unblocking, err := client.New(f.server.URL, f.key, client.WithHTTPClient(&http.Client{Transport: afterEach(func() { execute(t, obstacle, `ROLLBACK`) })}))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := unblocking.Purge(ctx); err != nil || got != preview {
		t.Fatalf("the purge: %+v, %v; want %+v", got, err, preview)
	}
	f.agree("sort=seq")

	if released, err := c.ReleaseHold(ctx, hold.ID); err != nil || released.ReleasedAt.IsZero() {
		t.Fatalf("the release: %+v, %v", released, err)
	}
	if left, err := c.UnsetGroupRetention(ctx, "green"); err != nil || len(left.Policies) != 1 || left.Policies[0].ActivityGroup != "" {
		t.Fatalf("without the group's policy: %+v, %v", left, err)
	}
	if got, err := c.Purge(ctx); err != nil || got != (client.Purge{Events: 200 - want}) {
		t.Errorf("the purge of the other %d: %+v, %v", 200-want, got, err)
	}
	if _, err := c.UnsetRetention(ctx); err != nil {
		t.Fatal(err)
	}
	if got, err := c.Retention(ctx); err != nil || len(got.Policies) != 0 || got.PurgedEvents != 200 || got.LastPurgeAt.IsZero() {
		t.Errorf("in the end: %+v, %v", got, err)
	}
}

// afterEach is a transport that runs once each request has been answered.
type afterEach func()

func (then afterEach) RoundTrip(r *http.Request) (*http.Response, error) {
	defer then()
	return http.DefaultTransport.RoundTrip(r)
}

func TestTheClientReadsEveryHold(t *testing.T) {
	f := start(t)
	c, err := client.New(f.server.URL, f.key)
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	placed := times(201, func(i int) client.Hold { // more than a page
		hold, err := c.PlaceHold(ctx, client.Scope{}, fmt.Sprint("Case ", i))
		if err != nil {
			t.Fatal(err)
		}
		return hold
	})
	if placed[7], err = c.ReleaseHold(ctx, placed[7].ID); err != nil {
		t.Fatal(err)
	}
	var got []client.Hold
	var saved client.Position
	crash := errors.New("a crash after each page")
	for err = crash; errors.Is(err, crash); {
		_, err = c.Holds().Batches(ctx, saved, func(holds []client.Hold, next client.Position) error {
			got, saved = append(got, holds...), next
			return crash
		})
	}
	same := func(a, b client.Hold) bool { return a.ID == b.ID && a.Seq == b.Seq && a.ReleasedAt.Equal(b.ReleasedAt) }
	if err != nil || !slices.EqualFunc(got, placed, same) {
		t.Errorf("got %d holds that are not the %d placed: %v", len(got), len(placed), err)
	}
}
