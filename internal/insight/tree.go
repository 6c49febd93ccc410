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

// TreeFields is what [Tree] reads.
const TreeFields = shownFields | 1<<event.ParentFlowType | 1<<event.ParentCorrelationID

// A Node is a flow of a tree. One that is only a target has no events, and the type that its link gives.
type Node struct {
	Flow
	ID     Text
	Parent *Node // through which it was first reached
	Depth  int
	Steps  []TreeStep // in order
}

// A TreeStep is an event of a node.
type TreeStep struct {
	JSON []byte

	position
	target Subject
	links  bool
}

var errTreeTooLarge = problem.New(problem.TooLarge, "the tree has more than %d flows, %d events or %d MiB; "+
	"ask for a flow further down, or walk /v1/events with correlation_id", MaxTreeFlows, MaxTreeEvents, MaxTreeBytes>>20)

// Tree returns a flow and all that it started, breadth first and each once. It calls fetch once for each
// depth, which must yield every event of the given flows.
func Tree(root Text, fetch func(flows []Subject, yield func(*event.Event) error) error) ([]*Node, error) {
	nodes := []*Node{{ID: root}}
	known, events, size := map[Text]*Node{root: nodes[0]}, 0, 0
	for done := 0; done < len(nodes); {
		level := nodes[done:]
		done = len(nodes)
		flows := make([]Subject, len(level))
		for i, n := range level {
			flows[i].ID = n.ID
		}
		err := fetch(flows, func(e *event.Event) error {
			n := known[Text(e.Values[event.ParentCorrelationID])]
			n.add(e)
			if events, size = events+1, size+len(n.Steps[len(n.Steps)-1].JSON); events > MaxTreeEvents || size > MaxTreeBytes {
				return errTreeTooLarge
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, n := range level {
			slices.SortFunc(n.Steps, func(a, b TreeStep) int { return a.compare(b.position) })
			for _, s := range n.Steps {
				if s.links && known[s.target.ID] == nil {
					child := &Node{ID: s.target.ID, Parent: n, Depth: n.Depth + 1, Flow: Flow{Type: s.target.Type}}
					nodes, known[child.ID] = append(nodes, child), child
				}
			}
		}
		if len(nodes) > MaxTreeFlows {
			return nil, errTreeTooLarge
		}
	}
	return nodes, nil
}

func (n *Node) add(e *event.Event) {
	if n.Events == 0 {
		n.Type = "" // its own events know better than the link
	}
	step := StepOf(e)
	n.Add(&step)
	target := e.Values[event.TargetCorrelationID]
	n.Steps = append(n.Steps, TreeStep{
		JSON: e.AppendJSON(nil, event.Projection{Fields: shownFields}), position: positionOf(&step),
		target: Subject{Text(e.Values[event.TargetFlowType]), Text(target)}, links: target != nil,
	})
}
