package server

import (
	"context"
	"net/http"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/read"
)

// listThings answers with a page of things that change. fetch is given the request's query.
func (s *server) listThings(w http.ResponseWriter, r *http.Request, fetch func(context.Context, *auth.Principal, string) (listing.Page, error)) {
	s.withKey(w, r, func(p *auth.Principal) error {
		page, err := fetch(r.Context(), p, r.URL.RawQuery)
		if err == nil {
			head := envelope(read.Page{NextCursor: page.NextCursor, Total: page.Total, AsOf: page.AsOf, Fingerprint: page.Fingerprint})
			respond(w, http.StatusOK, jsonType, head, page.Items, []byte("]}\n"))
		}
		return err
	})
}
