package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/cors"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// The lifetimes of a token, in seconds.
const (
	defaultTokenLife = 900
	maxTokenLife     = 3600
)

func (s *server) CreateToken(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, func(p *auth.Principal, _ []byte) ([]byte, error) {
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return nil, err
		}
		body, err := readBody(w, r, maxBatchGetBody, jsonType)
		if err != nil {
			return nil, err
		}
		asked := api.TokenRequest{ExpiresIn: defaultTokenLife}
		const shape = `send {"pin": {FILTER: [VALUE, …], …}}, where an empty pin allows all that the key may read`
		switch err := parseBody(body, &asked, shape); {
		case err != nil:
			return nil, err
		case asked.Pin == nil:
			return nil, problem.New(problem.InvalidBody, "pin is required; %s", shape)
		case asked.ExpiresIn < 1 || asked.ExpiresIn > maxTokenLife:
			return nil, problem.New(problem.InvalidBody, "expires_in must be from 1 to %d seconds", maxTokenLife)
		}
		expires := time.Now().UTC().Truncate(time.Millisecond).Add(time.Duration(asked.ExpiresIn) * time.Second)
		token, terms, err := p.Delegate(auth.Terms{
			Can: []auth.Permission{auth.Read}, Pin: url.Values(asked.Pin), Expires: expires, Restricted: asked.Restricted, Subject: asked.Subject,
		})
		if err != nil {
			return nil, err
		}
		return json.Marshal(api.Token{Token: token, ExpiresAt: terms.Expires, Pin: api.Pin(terms.Pin)})
	})
}

// ParseOrigins reads a comma-separated list of origins.
func ParseOrigins(list string) ([]string, error) {
	origins := strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, origin := range origins {
		u, err := url.Parse(origin)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
			return nil, fmt.Errorf("%q must be an origin such as https://app.example.com, with no path and no wildcard", origin)
		}
	}
	return origins, nil
}

// allowOrigins lets the pages of some origins call a handler. With none, a browser lets only the server's own
// page read its answers.
func allowOrigins(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 { // which to package cors means every origin
		return next
	}
	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodPost},
		AllowedHeaders: []string{"Authorization", "Content-Type", "Idempotency-Key", "Range"},
		ExposedHeaders: []string{"Retry-After", "X-Request-Id"},
		MaxAge:         int((10 * time.Minute).Seconds()),
	}).Handler(next)
}
