package ledger

import "fmt"

// A Fault is a sort of finding. Users' programs depend on these values.
type Fault string

// The faults.
const (
	Altered  Fault = "altered"
	Removed  Fault = "removed"
	Inserted Fault = "inserted"
	Unsealed Fault = "unsealed"
	BadTree  Fault = "tree"
	BadIndex Fault = "index"
	BadState Fault = "state"
)

// A Finding is something wrong with a log or, where Log is empty, with a tenant. It has a range of seq if it is about events.
type Finding struct {
	Tenant string `json:"tenant"`
	Log    string `json:"log,omitzero"`
	Fault  Fault  `json:"kind"`
	First  *int64 `json:"first_seq,omitzero"`
	Last   *int64 `json:"last_seq,omitzero"`
	Detail string `json:"detail"`
}

// at returns a finding about a range of seq.
func (f Fault) at(first, last int64, detail string) Finding {
	return Finding{Fault: f, First: &first, Last: &last, Detail: detail}
}

// of returns a finding that has no range of seq.
func (f Fault) of(format string, args ...any) Finding {
	return Finding{Fault: f, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) in(tenant, log string) Finding {
	f.Tenant, f.Log = tenant, log
	return f
}
