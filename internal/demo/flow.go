package demo

import (
	"encoding/binary"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

// A flow is one run of a process.
type flow struct {
	*process
	id, entityID string
	customer     int
	metadata     map[string]string
	status       string
	amount       int
	step         int
	attempts     int // failed ones, at this step
	events       int
	last, due    time.Time
}

// begin opens a flow. One that another flow starts carries on that flow's customer, metadata and money.
func (s *simulation) begin(p *process, parent *flow) *flow {
	s.flows++
	f := &flow{
		process:  p,
		id:       fmt.Sprintf("%s-%012x", strings.ToLower(p.prefix), s.Uint64()>>16),
		entityID: p.prefix + "-" + strconv.Itoa(100_000+s.flows),
		amount:   1 + int(float64(p.typical)*(0.2+0.8*s.ExpFloat64())),
	}
	if parent != nil {
		f.customer, f.metadata = parent.customer, parent.metadata
		if parent.figure == p.figure {
			f.amount = parent.amount
		}
		return f
	}
	f.customer = s.IntN(customer.size)
	f.metadata = map[string]string{
		"environment": "production",
		"region":      regions[s.IntN(len(regions))],
		"channel":     channels[s.IntN(len(channels))],
		"partner_id":  "partner-" + strconv.FormatUint(1+s.partners.Uint64(), 10),
		"trace_id":    fmt.Sprintf("%016x%016x", s.Uint64(), s.Uint64()),
	}
	if s.IntN(200) == 0 {
		f.metadata["audit_sample"] = "selected"
	}
	return f
}

// advance tries f's next step at the given time, and schedules whatever follows from it.
func (s *simulation) advance(f *flow, at time.Time) *client.Event {
	st := f.steps[f.step]
	f.events++
	r := &client.Event{
		ID: s.id(at), Timestamp: at.Truncate(time.Microsecond),
		ActivityID: strconv.Itoa(10 * (f.step + 1)), ActivityType: st.activity, ActivityGroup: f.group,
		ActivitySequence: new(int64(f.events)), ParentFlow: f.link(),
		Entity:   client.Entity{Type: f.entity, ID: f.entityID},
		Actor:    s.actor(st.by, f),
		Context:  fmt.Appendf(nil, `{"attempt":%d,"duration_ms":%d}`, f.attempts+1, 4+int(s.ExpFloat64()*90)),
		Metadata: f.metadata,
	}
	switch roll := s.IntN(1000); {
	case roll < st.stalls:
		r.ActivityStatus, r.Outcome = "PENDING", "pending"
	case roll < st.stalls+st.failures || (f.attempts > 0 && roll >= 700):
		r.ActivityStatus, r.Outcome, r.ErrorCode = "FAILURE", "failure", st.errors[s.IntN(len(st.errors))]
		if f.attempts++; f.attempts < maxAttempts {
			s.schedule(f, at, 30*time.Second+st.wait/2)
		} else {
			r.Metadata = maps.Clone(f.metadata)
			r.Metadata["ticket"] = "INC-" + strconv.Itoa(1000+s.IntN(9000))
		}
	default:
		r.ActivityStatus, r.Outcome = "SUCCESS", "success"
		s.succeed(f, r, at)
	}
	return r
}

func (s *simulation) succeed(f *flow, r *client.Event, at time.Time) {
	st := f.steps[f.step]
	r.Entity.BeforeValue = f.state()
	f.status = st.status
	if st.adjusts && s.IntN(3) == 0 {
		f.amount -= s.IntN(1 + f.amount/5)
	}
	r.Entity.AfterValue = f.state()
	if st.starts != nil {
		child := s.begin(st.starts, f)
		r.TargetFlow = child.link()
		s.schedule(child, at, child.steps[0].wait)
	}
	if f.step, f.attempts = f.step+1, 0; f.step < len(f.steps) {
		s.schedule(f, at, f.steps[f.step].wait)
	}
}

func (f *flow) link() client.Flow {
	return client.Flow{Type: f.flow, Group: f.group, CorrelationID: f.id}
}

// state is the entity's value, which is absent before its first step.
func (f *flow) state() []byte {
	if f.status == "" {
		return nil
	}
	return fmt.Appendf(nil, `{"status":%q,%q:%d}`, f.status, f.figure, f.amount)
}

func (s *simulation) actor(r role, f *flow) client.Actor {
	n := 1 + s.IntN(r.size)
	if r == customer {
		n = 1 + f.customer
	}
	a := client.Actor{ID: r.prefix + "-" + strconv.Itoa(n), IDType: "SERVICE", ActorType: r.kind, Role: r.name}
	if r.kind != service {
		a.IDType = "USER"
		a.Name = strings.ToUpper(r.prefix[:1]) + r.prefix[1:] + " user " + strconv.Itoa(n)
		a.Context = fmt.Appendf(nil, `{"ip":"198.51.100.%d","session_id":"%012x"}`, 1+n%254, s.Uint64()>>16)
	}
	return a
}

// id returns a UUIDv7 of the given time whose other bits come from the seed.
func (s *simulation) id(at time.Time) uuid.UUID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], uint64(at.UnixMilli())<<16|0x7000|s.Uint64N(1<<12))
	binary.BigEndian.PutUint64(id[8:], 1<<63|s.Uint64()>>2)
	return id
}
