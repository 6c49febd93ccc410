package outbox

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestWhatAnAttemptComesTo(t *testing.T) {
	var strays atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/stray", http.StatusTemporaryRedirect)
		case r.URL.Path == "/busy":
			w.Header().Set("Retry-After", "999999")
			w.WriteHeader(http.StatusTooManyRequests)
		case r.URL.Path == "/picky":
			http.Error(w, "hush", http.StatusUnprocessableEntity)
		case r.URL.Path == "/cut":
			panic(http.ErrAbortHandler)
		case user+password != "mehush":
			strays.Add(1)
		}
	}))
	defer receiver.Close()
	untrusted := httptest.NewTLSServer(receiver.Config.Handler)
	defer untrusted.Close()

	strict, lenient := newCourier(nil), newCourier(ranges("127.0.0.1/32"))
	named := strings.Replace(receiver.URL, "127.0.0.1", "me:hush@localhost", 1)
	for _, tt := range []struct {
		courier courier
		url     string
		want    answer
	}{
		{strict, receiver.URL, answer{failure: errNotPublic.Error(), down: true}},
		{strict, untrusted.URL, answer{failure: errNotPublic.Error(), down: true}},
		{lenient, strings.Replace(receiver.URL, "//", "//me:hush@", 1), answer{}},
		{strict, named, answer{failure: errNotPublic.Error(), down: true}},
		{newCourier(ranges("127.0.0.2/32")), named, answer{failure: errNotPublic.Error(), down: true}},
		{lenient, named, answer{}},
		{lenient, receiver.URL + "/moved", answer{failure: "the receiver answered 307, and redirects are not followed", down: true}},
		{lenient, receiver.URL + "/busy", answer{failure: "the receiver answered 429", down: true, retryAfter: time.Hour}},
		{lenient, receiver.URL + "/picky", answer{failure: "the receiver answered 422"}},
		{lenient, receiver.URL + "/cut?hush", answer{failure: "the connection failed before an answer came", down: true}},
		{lenient, untrusted.URL, answer{failure: "the receiver's TLS certificate is not trusted", down: true}},
	} {
		if got := tt.courier.send(t.Context(), target{URL: tt.url, Secret: "whsec_AAAA"}, "msg_1", []byte("{}")); got != tt.want {
			t.Errorf("%s: got %+v, want %+v", tt.url, got, tt.want)
		}
	}
	if n := strays.Load(); n > 0 {
		t.Errorf("%d requests went where none should", n)
	}
	for scheme, client := range lenient { // a proxy would be dialled, and checked, in the receiver's place
		if transport, _ := client.Transport.(*http.Transport); transport.Proxy != nil {
			t.Errorf("%s may go through a proxy", scheme)
		}
	}
}
