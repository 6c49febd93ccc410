package client_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/batchget"
)

func TestBatchGet(t *testing.T) {
	events := newLog(1200).events
	known := map[uuid.UUID]client.Event{}
	var want client.Batch
	for i, e := range events {
		if i%7 == 0 {
			want.Missing = append(want.Missing, e.ID)
		} else {
			known[e.ID], want.Items = e, append(want.Items, e)
		}
	}
	for _, room := range []int{batchget.MaxIDs, 100, 0} {
		c := dial(t, func(w http.ResponseWriter, r *http.Request) {
			var asked struct {
				IDs    []uuid.UUID
				Fields []string
			}
			if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || len(asked.IDs) > batchget.MaxIDs ||
				!slices.Equal(asked.Fields, []string{"raw"}) || r.URL.String() != "/v1/events:batchGet?log=system" {
				t.Errorf("%s with %d ids and the fields %v: %v", r.URL, len(asked.IDs), asked.Fields, err)
			}
			found, missing := []client.Event{}, []uuid.UUID{}
			for _, id := range asked.IDs {
				if e, ok := known[id]; ok {
					found = append(found, e)
				} else {
					missing = append(missing, id)
				}
			}
			if len(found) > room {
				refuse(w, http.StatusRequestEntityTooLarge, "too_large")
			} else {
				reply(w, http.StatusOK, object{"items": found, "missing": missing})
			}
		})
		got, err := c.BatchGet(t.Context(), slices.Repeat(idsOf(events), 2), client.WithFields("raw"), client.WithLog(client.LogSystem))
		if room == 0 {
			if !errors.Is(err, client.ErrTooLarge) || got.Missing != nil {
				t.Errorf("with no room: %v, %v", got, err)
			}
		} else if err != nil || !slices.Equal(idsOf(got.Items), idsOf(want.Items)) || !slices.Equal(got.Missing, want.Missing) {
			t.Errorf("with room for %d: %d items, %d missing, %v", room, len(got.Items), len(got.Missing), err)
		}
	}
}
