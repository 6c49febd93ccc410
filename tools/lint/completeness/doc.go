// Package completeness defines an analyzer that finds code which can take a part of a set for the whole.
//
// The types of the auditapi client stop what a compiler can stop, and the analyzer reports the rest. It matches the
// client by type, follows control flow, and follows helpers, methods, closures and generics from package to package.
// docs/clients.md in this module says how to run it.
//
// # Directives
//
// Each is a comment that begins with //completeness: and one of these words.
//
//   - required, in a function's doc comment or above the package clause of any one file: this code must reach every
//     row. On a package it leaves out the tests.
//   - page, on a function, an interface method or a field of function type: it reads one page of some other service.
//   - ignore REASON, at the end of a finding's line or on the line above: it silences one finding.
//
// A directive that is misspelt or misplaced is a finding, and so is an ignore with no reason or nothing to silence.
//
// # Tripwire
//
// The error of All, Each, EachParallel, Batches, Count or Snapshot is all that says a read was not whole. So is the
// error of a function that passes it on, of a call that is given such a function, of Wait on an errgroup that runs
// one, and of a receive from a local channel on which one is sent. It is a finding if:
//
//   - The error is discarded, overwritten, or lost in go or defer.
//   - A path on which it may be non-nil uses the result, or what the callback collected or wrote.
//   - Such a path returns nil or an empty result, even for one error that errors.Is picked out.
//   - It is only logged, in a closure that the function defers or waits for.
//   - What is returned in its place may be nil, as ctx.Err() and tx.Rollback(ctx) may.
//   - main exits with 0, a handler ends with no refusal, or the channel or pipe that the callback fed is closed.
//
// It is no finding if the error is returned, wrapped, replaced or handed on, if the path ends the program or reads
// again, or if a background job logs it and then uses nothing. In a test, any look at the error is enough.
//
// # Page reads
//
// Required code must not reach a function that returns client.Page or has the page directive. It reaches whatever it
// calls or passes on, to any depth. The fetch function of client.NewRead is exempt.
//
// # Hand-written walks
//
// Anywhere, a cursor that is fed back in a loop or by recursion is a finding, also through helpers that return the
// cursor or keep it.
//
// # Forged values
//
// A literal, new or zero Complete or CompletenessRead must not be used. It may be returned or passed beside an error
// or the false of a comma-ok, and a variable may wait for a read that fills it on every path.
//
// # Single gets
//
// Client.Event, or a helper around it, must not take its id from a loop's variable or from the item of Each. A range
// over a channel, a loop that can stop at the first get, a different client each time and a test are left alone.
//
// # SQL paging
//
// Required code must not reach constant SQL, run through pgx or database/sql, that has an OFFSET, or a LIMIT or FETCH
// FIRST above 1 with neither SKIP LOCKED nor a comparison on a column of its ORDER BY. A parameter counts as above 1.
// In a DELETE or an UPDATE any column will do. The first page of a walk needs no key if the same function has the
// query for the pages after it.
//
// # What it cannot see
//
// Where it cannot tell, the analyzer mostly stays silent.
//
//   - Dynamic calls. A page read behind an interface or a function parameter is seen only if that returns a Page or
//     has the directive. A tripwire behind an interface is seen if the method returns a Complete, or if an
//     implementation with a tripwire is in the interface's package or, within one module, is used by the caller's.
//   - What becomes of an error in a field, in a variable that a closure shares or in a channel that is not local, or
//     of one that is yielded or given to a function value.
//   - Whether a call's error is nil. In the branch that handles a failure it is taken to be non-nil, unless the
//     function is seen to succeed or looks like a cleanup. A function named Fatal… or Panic… is taken not to return.
//   - A function without results that logs the failure and goes on, unless it then uses what the callback wrote.
//   - What a handler writes. Any use of the http.ResponseWriter without a 2xx status counts as a refusal.
//   - The paths of a function beyond 20,000 steps, which takes a dozen independent flags.
//   - A value that stays zero past a loop or a second condition, or comes from a conversion. Items panics on it.
//   - A cursor that goes through a database, or from one goroutine to another.
//   - A single get whose id comes from a method's receiver, or from the callback of a helper around Each.
//   - SQL that is not constant, and whether a key is unique.
//   - Intent. A failure that is answered with a cached value and nil is reported. If that is meant, use ignore.
package completeness
