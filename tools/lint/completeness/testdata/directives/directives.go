package directives

import (
	"context"

	"github.com/auditapi/auditapi/client"
)

var (
	ctx  context.Context
	read client.CompletenessRead[client.Event]
)

func sweep() error {
	_, err := read.Each(ctx, nil)
	return err
}

func silenced() {
	sweep() //completeness:ignore only warms the cache

	//completeness:ignore only warms the cache,
	// and the reason may go on.
	sweep()
}

func silencesOneLineOnly() {
	sweep() //completeness:ignore only warms the cache
	sweep() // want `is discarded`
}

func silencesOneFindingOnly() {
	//completeness:ignore only warms the cache
	_, _ = sweep(), sweep() // want `is discarded`
}

func twoForOneLine() {
	//completeness:ignore only warms the cache
	sweep() //completeness:ignore said twice // want `this line already has a //completeness:ignore`
}

func noReason() {
	sweep() //completeness:ignore // want `needs a reason` `is discarded`
}

func idle() error {
	return sweep() //completeness:ignore checked above // want `silences nothing: remove it`
}

func tooFarAbove() {
	//completeness:ignore only warms the cache // want `silences nothing`

	sweep() // want `is discarded`
}

func misspelt() {
	//completeness:requried // want `"//completeness:requried" is not a directive and has no effect: write //completeness:required`
	//completness:required // want `write //completeness:required`
	//Completeness:Page // want `write //completeness:page`
	// completeness:required // want `write //completeness:required`
	//completeness: required // want `write //completeness:required`
	// completeness: ignore it is a preview // want `write //completeness:ignore`
	//completeness required // want `write //completeness:required`
	//completeness-ignore it is a preview // want `write //completeness:ignore`
	/*completeness:required*/ // want `write //completeness:required`
	//completeness:skip // want `there are //completeness:required, //completeness:page and //completeness:ignore`
	//completeness: // want `there are`
}

func misplaced() {
	//completeness:required // want `has no effect here: put it in the doc comment of a function, or above the package clause`
	//completeness:page // want `has no effect here`
}

//completeness:required // want `has no effect here`
type report struct {
	//completeness:page // want `has no effect here`
	title string
}

//completeness:required // want `has no effect here`

func detached() {}

// Completeness: every event is counted.
// completeness: required by the regulator, so no sampling.
// completeness required a second pass.
// Completeness pages are explained elsewhere.
// complete: true
// A function that is marked //completeness:required looks like this:
//
//	//completeness:required
//	func report() {}
func prose() {}
