package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/migrations"
)

const (
	probeTimeout = 5 * time.Second
	fullSeconds  = 10 // for which a full disk counts against readiness, before writes may try again
)

func (f *Front) GetHealth(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "ok\n")
}

func (s *server) GetReadiness(w http.ResponseWriter, r *http.Request) {
	// Anyone may ask, so those who ask at once share one connection.
	_, err, _ := s.probes.Do("", func() (any, error) { return nil, s.probe(context.WithoutCancel(r.Context())) })
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.GetHealth(w, r)
}

// probe fails unless the server would store an event that it was sent now.
func (s *server) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if err := s.ready("the database's disk"); err != nil {
		return err
	}
	if readOnly, err := s.store.ReadOnly(ctx); err != nil {
		return errors.Join(unready("the database does not answer"), err)
	} else if readOnly {
		return unready("the database takes no writes; it is a standby, or has been made read-only")
	}
	if err := migrations.Check(ctx, s.store.Pool()); err != nil {
		return errors.Join(unready("the database's schema is not this server's"), err)
	}
	return nil
}

// ready fails while the front drains, and for a while after a request has found its storage full.
func (f *Front) ready(storage string) error {
	switch {
	case f.draining.Load():
		return unready("it is stopping")
	case time.Now().Unix() < f.fullAt.Load()+fullSeconds:
		return unready(storage + " is full")
	}
	return nil
}

func unready(why string) error { return problem.New(problem.Unavailable, "not ready: %s", why) }
