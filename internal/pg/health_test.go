package pg

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/pgtest"
)

func TestALostDatabaseIsUnavailableUnmarked(t *testing.T) {
	postgres := pgtest.Start(t, nil)
	conn, err := pgx.Connect(t.Context(), postgres.URL())
	check(t, err)
	if _, err := conn.Exec(t.Context(), `SELECT nonsense`); err == nil || IsUnavailable(err) {
		t.Errorf("a mistake in a statement should not pass for an outage: %v", err)
	}
	postgres.Stop()
	_, ended := conn.Exec(t.Context(), `SELECT`)
	_, closed := conn.Exec(t.Context(), `SELECT`)
	_, refused := pgx.Connect(t.Context(), postgres.URL())
	for _, err := range []error{ended, closed, refused} {
		if !IsUnavailable(err) {
			t.Errorf("%v (%[1]T) is not taken for an outage", err)
		}
	}
}
