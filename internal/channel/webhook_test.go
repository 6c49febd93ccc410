package channel

import (
	"net/http"
	"net/http/httptest"
	"reflect"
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

	strict, lenient := NewClient(nil), NewClient(ranges("127.0.0.1/32"))
	named := strings.Replace(receiver.URL, "127.0.0.1", "me:hush@localhost", 1)
	for _, tt := range []struct {
		client Client
		url    string
		want   Result
	}{
		{strict, receiver.URL, Result{Failure: errNotPublic.Error(), Down: true}},
		{strict, untrusted.URL, Result{Failure: errNotPublic.Error(), Down: true}},
		{lenient, strings.Replace(receiver.URL, "//", "//me:hush@", 1), Result{}},
		{strict, named, Result{Failure: errNotPublic.Error(), Down: true}},
		{NewClient(ranges("127.0.0.2/32")), named, Result{Failure: errNotPublic.Error(), Down: true}},
		{lenient, named, Result{}},
		{lenient, receiver.URL + "/moved", Result{Failure: "the receiver answered 307, and redirects are not followed", Down: true}},
		{lenient, receiver.URL + "/busy", Result{Failure: "the receiver answered 429", Down: true, RetryAfter: time.Hour}},
		{lenient, receiver.URL + "/picky", Result{Failure: "the receiver answered 422"}},
		{lenient, receiver.URL + "/cut?hush", Result{Failure: "the connection failed before an answer came", Down: true}},
		{lenient, untrusted.URL, Result{Failure: "the receiver's TLS certificate is not trusted", Down: true}},
	} {
		if got := tt.client.Stream(t.Context(), Target{URL: tt.url, Secret: "whsec_AAAA"}, standard, "msg_1", [][]byte{[]byte("{}")}); !reflect.DeepEqual(got, tt.want) {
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
