package insight

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// The limits on a tree.
const (
	MaxTreeFlows  = 1000
	MaxTreeEvents = 10_000
	MaxTreeBytes  = 32 << 20 // of those events as JSON
)

// shownFields is what a tree gives of each event. None of them can be long.
const shownFields = event.Keys | 1<<event.ActivityType | 1<<event.Outcome | 1<<event.ActivityStatus | 1<<event.ActivitySequence | 1<<event.ErrorCode |
	1<<event.TargetFlowType | 1<<event.TargetCorrelationID | 1<<event.EntityType | 1<<event.EntityID | 1<<event.ActorID

// TreeFields is what [Tree.Grow] reads.
const TreeFields = shownFields | 1<<event.ParentFlowType | 1<<event.ParentCorrelationID

// A Tree is a flow and all that it started.
type Tree struct {
	WithEvents bool
	FinalSteps *FinalSteps

	Nodes     []*Node // breadth first, each once
	StartedBy Text    // the flow of the earliest event that is in another and names the root as its target

	known         map[Text]*Node
	started       moment
	unreached     map[Text]bool // the targets that have no node yet
	events        [2]int        // of flows, and of those that are only targets
	bytes, memory int
}

// A Node is a flow of a tree.
type Node struct {
	Flow
	ID     Text
	Parent *Node // through which it was first reached
	Depth  int
	Steps  []TreeStep // in order

	// TargetOnly says that no event has it as its parent flow. It then has those that name it as their target.
	TargetOnly bool

	links byName[moment] // the earliest to each other flow
}

// A TreeStep is an event of a node.
type TreeStep struct {
	Step
	JSON []byte
}

var (
	errTooManyFlows = problem.New(problem.TooLarge, "the tree has more than %d flows; "+
		"ask for a flow further down, or walk /v1/events with correlation_id", MaxTreeFlows)
	errTooManyEvents = problem.New(problem.TooLarge, "the tree has more than %d events or %d MiB; "+
		"say events=false to get its flows alone, and walk /v1/events with correlation_id for their events", MaxTreeEvents, MaxTreeBytes>>20)
	errTreeTooLarge = problem.New(problem.TooLarge, "the tree's flows have too many activity types or links; ask for a flow further down")
)

// A Fetch yields every event that has one of some values in a field.
type Fetch func(field event.Field, values []Subject, yield func(*event.Event) error) error

// Grow fills the tree from a root, one depth at a time. If no event names the root, it has none.
func (t *Tree) Grow(root Text, fetch Fetch) error {
	t.Nodes, t.unreached = []*Node{{ID: root}}, map[Text]bool{}
	t.known = map[Text]*Node{root: t.Nodes[0]}
	for done := 0; done < len(t.Nodes); {
		level := t.Nodes[done:]
		done = len(t.Nodes)
		if err := fetch(event.ParentCorrelationID, idsOf(level), t.addOwn); err != nil {
			return err
		}
		for _, n := range level {
			n.TargetOnly = n.Events == 0
			t.addChildren(n)
		}
	}
	named := slices.DeleteFunc(slices.Clone(t.Nodes), func(n *Node) bool { return n.Depth > 0 && !n.TargetOnly })
	if err := fetch(event.TargetCorrelationID, idsOf(named), t.addNaming); err != nil {
		return err
	}
	for _, n := range t.Nodes {
		sortSteps(n.Steps, func(s TreeStep) occurrence { return occurrenceOf(&s.Step) })
		for _, id := range n.links.names {
			if child := t.known[id]; !child.TargetOnly && child.Status(t.FinalSteps) == Failed {
				n.FailedChildren++
			}
		}
	}
	return nil
}

func idsOf(nodes []*Node) []Subject {
	flows := make([]Subject, len(nodes))
	for i, n := range nodes {
		flows[i].ID = n.ID
	}
	return flows
}

// addOwn takes an event whose parent flow is in the tree.
func (t *Tree) addOwn(e *event.Event) error {
	n, step := t.known[Text(e.Values[event.ParentCorrelationID])], StepOf(e)
	if target := e.Values[event.TargetCorrelationID]; target != nil && Text(target) != n.ID {
		t.memory -= n.links.memory
		if link := n.links.add(Text(target)); link.none() || link.follows(&step) {
			*link = momentOf(&step)
		}
		t.memory += n.links.memory
		if t.known[Text(target)] == nil {
			if t.unreached[Text(target)] = true; len(t.Nodes)+len(t.unreached) > MaxTreeFlows {
				return errTooManyFlows
			}
		}
	}
	return t.add(n, e, step, &t.events[0])
}

// addChildren adds the flows that a node is the first to lead to, in the order in which it started them.
func (t *Tree) addChildren(n *Node) {
	earliest := func(a, b Text) int { return n.links.get(a).compare(*n.links.get(b)) }
	for _, id := range slices.SortedFunc(slices.Values(n.links.names), earliest) {
		if t.unreached[id] {
			delete(t.unreached, id)
			t.known[id] = &Node{ID: id, Parent: n, Depth: n.Depth + 1}
			t.Nodes = append(t.Nodes, t.known[id])
		}
	}
}

// addNaming takes an event whose target flow is the root, or is only a target.
func (t *Tree) addNaming(e *event.Event) error {
	n, step := t.known[Text(e.Values[event.TargetCorrelationID])], StepOf(e)
	parent := Text(e.Values[event.ParentCorrelationID])
	if n.Depth == 0 && parent != "" && parent != n.ID && (t.started.none() || t.started.follows(&step)) {
		t.StartedBy, t.started = parent, momentOf(&step)
	}
	if !n.TargetOnly {
		return nil
	}
	step.FlowType = Text(e.Values[event.TargetFlowType])
	return t.add(n, e, step, &t.events[1])
}

func (t *Tree) add(n *Node, e *event.Event, step Step, events *int) error {
	t.memory -= n.Memory()
	n.Add(&step)
	if t.memory += n.Memory(); t.memory > MaxTreeBytes {
		return errTreeTooLarge
	}
	if !t.WithEvents {
		return nil
	}
	text := e.AppendJSON(nil, event.Projection{Fields: shownFields})
	n.Steps = append(n.Steps, TreeStep{step, text})
	if *events, t.bytes = *events+1, t.bytes+len(text); *events > MaxTreeEvents || t.bytes > MaxTreeBytes {
		return errTooManyEvents
	}
	return nil
}

// Memory estimates the bytes that the tree takes, with its answer.
func (t *Tree) Memory() int { return 2*t.memory + 4*(t.bytes+128*(t.events[0]+t.events[1])) }

// Has reports whether a flow has an event of an activity type.
func (t *Tree) Has(step Text) bool {
	return slices.ContainsFunc(t.Nodes, func(n *Node) bool { return n.Has(step) })
}
