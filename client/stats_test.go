package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/auditapi/auditapi/client"
)

func TestSummariesFailClosed(t *testing.T) {
	const snapshot = `,"as_of":7,"fingerprint":"f"}`
	scope := client.Scope{AsOf: new(int64(7))}
	counts := func(c *client.Client) error {
		_, err := c.EventStats(t.Context(), scope, client.Breakdown{})
		return err
	}
	flows := func(c *client.Client) error { _, err := c.FlowStats(t.Context(), scope); return err }
	tree := func(c *client.Client) error { _, err := c.FlowTree(t.Context(), scope); return err }
	states := func(c *client.Client) error {
		_, err := c.EntityStates(t.Context(), []client.EntityKey{{Type: "a", ID: "1"}}, client.Moment{})
		return err
	}
	list := func(options ...client.ReadOption) func(*client.Client) error {
		return func(c *client.Client) error { _, err := c.Flows(scope, options...).All(t.Context()); return err }
	}
	for name, tt := range map[string]struct {
		read   func(*client.Client) error
		answer string
		want   error
	}{
		"whole counts":        {counts, `{"buckets":[{"count":2}],"total_in_scope":2` + snapshot, nil},
		"a lost bucket":       {counts, `{"buckets":[{"count":2}],"total_in_scope":3` + snapshot, client.ErrIncomplete},
		"no snapshot":         {counts, `{}`, client.ErrIncomplete},
		"another snapshot":    {counts, `{"buckets":[],"total_in_scope":0,"as_of":8,"fingerprint":"f"}`, client.ErrIncomplete},
		"a lost flow type":    {flows, `{"flow_types":[],"total_in_scope":1` + snapshot, client.ErrIncomplete},
		"a lost step":         {tree, `{"flows":[{"correlation_id":"a","event_count":1,"events":[]}]` + snapshot, client.ErrIncomplete},
		"a cut tree":          {tree, `{"flows":[{"correlation_id":"a","event_count":1,"events":[{"target_flow":{"correlation_id":"b"}}]}]` + snapshot, client.ErrIncomplete},
		"a dropped entity":    {states, `{"items":[],"missing":[]` + snapshot, client.ErrIncomplete},
		"no sort key":         {list(), `{"items":[{"correlation_id":"a"}],"next_cursor":null,"total_in_scope":1` + snapshot, client.ErrProtocol},
		"a short list":        {list(), `{"items":[],"next_cursor":null,"total_in_scope":1` + snapshot, client.ErrIncomplete},
		"an empty filter":     {list(client.WithFlowStatus()), ``, client.ErrInvalid},
		"an option of others": {list(client.WithUnrecovered()), ``, client.ErrInvalid},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, tt.answer) }))
		c, err := client.New(server.URL, "key")
		if err == nil {
			err = tt.read(c)
		}
		if server.Close(); !errors.Is(err, tt.want) {
			t.Errorf("%s: got %v, want %v", name, err, tt.want)
		}
	}
}
