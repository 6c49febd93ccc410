package wholepkg

import (
	"testing"

	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

func TestIsNotRequired(t *testing.T) { t.Log(lib.Recent(t.Context())) }
