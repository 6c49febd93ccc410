// Package server is the HTTP interface that api/openapi.yaml describes.
package server

import (
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/migrations"
	"github.com/auditapi/auditapi/web"
)

//go:generate go tool oapi-codegen -config codegen.yaml ../../api/openapi.yaml

type server struct {
	Services
	store  *store.Store
	auth   *auth.Service
	reader read.Reader
	log    *slog.Logger
}

// New returns the handler of the API and the web page.
func New(st *store.Store, keys *auth.Service, services Services, log *slog.Logger) http.Handler {
	s := &server{Services: services, store: st, auth: keys, reader: read.Reader{Store: st}, log: log}
	router := chi.NewRouter()
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, problem.New(problem.NotFound, "there is no such path; /openapi.yaml lists them"))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		for _, method := range [...]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
			if router.Match(chi.NewRouteContext(), method, r.URL.Path) {
				w.Header().Add("Allow", method)
			}
		}
		s.fail(w, r, problem.New(problem.MethodNotAllowed, "this path does not take that method; see the Allow header"))
	})
	page := web.Handler()
	for _, path := range [...]string{"/", "/docs", "/assets/*"} {
		router.Method(http.MethodGet, path, page)
		router.Method(http.MethodHead, path, page)
	}
	return HandlerWithOptions(s, ChiServerOptions{
		BaseRouter: router,
		ErrorHandlerFunc: func(w http.ResponseWriter, r *http.Request, _ error) {
			s.fail(w, r, problem.New(problem.InvalidParameter, "the id in the path is malformed"))
		},
	})
}

// withKey runs a handler for the holder of the request's key, and answers with its error if it has one.
func (s *server) withKey(w http.ResponseWriter, r *http.Request, handle func(*auth.Principal) error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		s.fail(w, r, problem.New(problem.Unauthorized, "send a key in the header Authorization: Bearer KEY"))
		return
	}
	p, err := s.auth.Authenticate(r.Context(), strings.TrimSpace(token))
	if err == nil {
		err = handle(p)
	}
	if err != nil {
		s.fail(w, r, err)
	}
}

func (s *server) GetHealth(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "ok\n")
}

func (s *server) GetReadiness(w http.ResponseWriter, r *http.Request) {
	if err := migrations.Check(r.Context(), s.store.Pool()); err != nil {
		s.fail(w, r, store.Unavailable(err))
		return
	}
	s.GetHealth(w, r)
}

func (s *server) GetSpec(w http.ResponseWriter, _ *http.Request) {
	respond(w, http.StatusOK, "application/yaml", api.Spec)
}
