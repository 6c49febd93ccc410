package server

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
)

// pieceMemory is about what a download holds.
const pieceMemory = 8 << 20

func (s *server) GetReportResult(w http.ResponseWriter, r *http.Request, pathID string) {
	s.withRun(w, r, pathID, func(p *auth.Principal, id uuid.UUID) error {
		if err := admit.From(r.Context()).Need(admit.Answer, pieceMemory); err != nil {
			return err
		}
		result, err := s.Reports.Result(r.Context(), p, id)
		if err != nil {
			return err
		}
		sum, _ := hex.DecodeString(result.SHA256)
		header := w.Header()
		header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
		header.Set("Content-Type", result.Format.MediaType())
		header.Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-%v.%s"`, result.Resource, id, result.Format))
		header.Set("Repr-Digest", "sha-256=:"+base64.StdEncoding.EncodeToString(sum)+":")
		header.Set("ETag", `"`+result.SHA256+`"`)
		if strings.Contains(r.Header.Get("Range"), ",") { // each range could cost a whole piece
			r.Header.Del("Range")
		}
		exchangeOf(w).length = int(min(2*result.Bytes, pieceMemory))
		file := &fileWriter{ResponseWriter: w}
		if http.ServeContent(file, r, "", time.Time{}, result.Open(r.Context(), &err)); file.refusal == 0 {
			return err
		}
		header.Del("Content-Disposition")
		header.Del("Repr-Digest")
		if file.refusal == http.StatusPreconditionFailed {
			return problem.New(problem.PreconditionFailed, "If-Match lacks the result's ETag; leave it out, or send the one that came with the file")
		}
		return problem.New(problem.BadRange, "Range must be such as bytes=1000-, and begin within the result's %d bytes", result.Bytes)
	})
}

// A fileWriter keeps back the refusals of [http.ServeContent], so that they can be sent as problems.
type fileWriter struct {
	http.ResponseWriter
	refusal int
}

func (w *fileWriter) WriteHeader(status int) {
	if status >= http.StatusBadRequest {
		w.refusal = status
		return
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *fileWriter) Write(p []byte) (int, error) {
	if w.refusal != 0 {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}
