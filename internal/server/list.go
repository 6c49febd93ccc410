package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) ListEvents(w http.ResponseWriter, r *http.Request) {
	s.list(w, r, scope.ParseList, s.reader.Events)
}

// list answers with a page of any resource.
func (s *server) list(w http.ResponseWriter, r *http.Request, parse func(string, time.Time) (*scope.Request, error),
	fetch func(context.Context, *auth.Principal, *scope.Request, []byte) (read.Page, error),
) {
	s.withKey(w, r, func(p *auth.Principal) error {
		req, err := parse(r.URL.RawQuery, time.Now())
		if err != nil {
			return err
		}
		return withBuffer(func(buf []byte) ([]byte, error) {
			page, err := fetch(r.Context(), p, req, buf)
			if err != nil {
				return nil, err
			}
			buf = append(page.Items, "]}\n"...)
			respond(w, http.StatusOK, jsonType, envelope(page), buf)
			return buf, nil
		})
	})
}

// envelope returns a page up to its first item. The cursor comes before the items so that a client can
// ask for the next page while it reads this one.
func envelope(page read.Page) []byte {
	dst := append(make([]byte, 0, 384), `{"next_cursor":`...)
	if page.NextCursor == "" {
		dst = append(dst, "null"...)
	} else {
		dst = append(append(append(dst, '"'), page.NextCursor...), '"')
	}
	if page.Total != keyset.Uncounted {
		dst = strconv.AppendInt(append(dst, `,"total_in_scope":`...), page.Total, 10)
	}
	if page.Purged {
		dst = append(dst, `,"purged":true`...)
	}
	dst = read.AppendUnmatched(dst, page.Unmatched)
	if page.Unjudged > 0 {
		dst = strconv.AppendInt(append(dst, `,"unjudged":`...), page.Unjudged, 10)
	}
	dst = strconv.AppendInt(append(dst, `,"as_of":`...), page.AsOf, 10)
	dst = append(append(dst, `,"fingerprint":"`...), page.Fingerprint.String()...)
	return append(dst, `","items":[`...)
}
