// Package server is the HTTP interface that api/openapi.yaml describes.
package server

import (
	"net/http"
	"strings"

	"golang.org/x/sync/singleflight"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/web"
)

//go:generate go tool oapi-codegen -config codegen.yaml ../../api/openapi.yaml

type server struct {
	*Front
	Services
	store  *store.Store
	auth   *auth.Service
	reader read.Reader
	probes singleflight.Group
}

// New returns the handler of the API and the web page.
func New(front *Front, st *store.Store, keys *auth.Service, services Services, browsers web.Options) http.Handler {
	s := &server{Front: front, Services: services, store: st, auth: keys, reader: read.Reader{Store: st}}
	router := front.newRouter()
	page := web.Handler(browsers)
	for _, path := range web.Paths {
		router.Method(http.MethodGet, path, page)
		router.Method(http.MethodHead, path, page)
	}
	return allowOrigins(browsers.Hosts, HandlerWithOptions(s, ChiServerOptions{
		BaseRouter: router,
		ErrorHandlerFunc: func(w http.ResponseWriter, r *http.Request, _ error) {
			s.fail(w, r, problem.New(problem.InvalidParameter, "the id in the path is malformed"))
		},
	}))
}

// withKey runs a handler for the holder of the request's key, as [Front.admit] does.
func (s *server) withKey(w http.ResponseWriter, r *http.Request, handle func(*auth.Principal) error) {
	s.inLane(admit.Queries, w, r, handle)
}

func (s *server) inLane(lane admit.Lane, w http.ResponseWriter, r *http.Request, handle func(*auth.Principal) error) {
	var p *auth.Principal
	token, err := bearer(r)
	if err == nil {
		p, err = s.auth.Authenticate(r.Context(), token)
	}
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.admit(w, r, admit.Holder{Tenant: p.Tenant, Lane: lane}, func() error { return handle(p) })
}

// bearer returns the key that a request presents.
func bearer(r *http.Request) (string, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", problem.New(problem.Unauthorized, "send a key in the header Authorization: Bearer KEY")
	}
	return strings.TrimSpace(token), nil
}

func (s *server) GetSpec(w http.ResponseWriter, _ *http.Request) {
	respond(w, http.StatusOK, "application/yaml", api.Spec)
}
