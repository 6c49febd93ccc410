package client_test

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/auditapi/auditapi/client"
)

func TestAHoldIsNotSentAgainOnceItMayHaveBeenPlaced(t *testing.T) {
	var tries atomic.Int64
	c := dial(t, func(w http.ResponseWriter, _ *http.Request) {
		switch tries.Add(1) {
		case 1:
			refuse(w, http.StatusTooManyRequests, "overloaded")
		case 2:
			refuse(w, http.StatusServiceUnavailable, "unavailable")
		default:
			reply(w, http.StatusCreated, object{})
		}
	})
	if _, err := c.PlaceHold(t.Context(), client.Scope{}, "Case 17"); !errors.Is(err, client.ErrUnavailable) || tries.Load() != 2 {
		t.Errorf("got %v after %d tries, want ErrUnavailable after 2", err, tries.Load())
	}
}
