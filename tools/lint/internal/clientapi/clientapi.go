// Package clientapi recognizes the types and functions of the auditapi client
// by identity, so that an alias or an embedding is matched and a namesake is not.
package clientapi

import (
	"go/types"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

const (
	module = "github.com/auditapi/auditapi"
	client = module + "/client"
	walker = module + "/internal/completeness"
)

// IsWalker reports whether pkg implements CompletenessRead, and so must read
// pages, follow cursors and make a Complete.
func IsWalker(pkg *types.Package) bool { return pkg.Path() == client || pkg.Path() == walker }

// IsClient reports whether t points to a Client.
func IsClient(t types.Type) bool { return flow.IsNamed(t, client, "Client") }

// IsRead reports whether t is, or points to, a CompletenessRead.
func IsRead(t types.Type) bool { return flow.IsNamed(t, client, "CompletenessRead") }

// IsComplete reports whether t is, or points to, a Complete.
func IsComplete(t types.Type) bool { return flow.IsNamed(t, client, "Complete") }

// IsPosition reports whether t is, or points to, a Position.
func IsPosition(t types.Type) bool { return flow.IsNamed(t, client, "Position") }

// IsPage reports whether t is, or points to, a Page.
func IsPage(t types.Type) bool { return flow.IsNamed(t, client, "Page") }

// Returns reports whether sig, which may be nil, has a result that matches.
func Returns(sig *types.Signature, match func(types.Type) bool) bool {
	if sig != nil {
		for v := range sig.Results().Variables() {
			if match(v.Type()) {
				return true
			}
		}
	}
	return false
}

// IsFinisher reports whether obj is a method that runs a CompletenessRead.
func IsFinisher(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Signature().Recv() != nil && IsRead(fn.Signature().Recv().Type()) && flow.Fails(fn.Signature())
}

// IsNextCursor reports whether obj is the field Page.NextCursor.
func IsNextCursor(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.IsField() && v.Name() == "NextCursor" && v.Pkg().Path() == client
}

// IsSingleGet reports whether sig, which may be nil, is that of Client.Event:
// it takes an id and options, and returns one Event. So it matches a method
// value, and an interface that stands in for the client.
func IsSingleGet(sig *types.Signature) bool {
	return flow.Fails(sig) && flow.IsNamed(sig.Results().At(0).Type(), client, "Event") &&
		sig.Variadic() && sig.Params().Len() == GetID+2 && flow.IsNamed(flow.ParamType(sig, GetID+1), client, "ReadOption")
}

// GetID is the index of the id among the arguments of a single get.
const GetID = 1
