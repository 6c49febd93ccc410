package server

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/auditapi/auditapi/internal/admit"
)

// BenchmarkFront shows what admission, an id and metrics add to a request.
func BenchmarkFront(b *testing.B) {
	f := NewFront(slog.New(slog.DiscardHandler), Settings{Memory: 512 << 20, RequestTimeout: time.Minute}, 12)
	bare, fronted := chi.NewRouter(), f.newRouter()
	bare.Get("/", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) })
	fronted.Get("/", func(w http.ResponseWriter, r *http.Request) {
		f.admit(w, r, admit.Holder{Tenant: "acme"}, func() error {
			_, err := w.Write([]byte("{}"))
			return err
		})
	})
	for name, router := range map[string]http.Handler{"bare": bare, "fronted": fronted} {
		b.Run(name, func(b *testing.B) {
			w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/", nil)
			for w.Body = nil; b.Loop(); {
				router.ServeHTTP(w, r)
			}
		})
	}
}
