// Package tripwire finds reads whose error is not heeded.
//
// A tripwire is a call whose error says that a read was not whole: All, Each,
// Batches or Count, or a function that passes such an error on. So is the place
// where a goroutine's error comes back, from an errgroup or a channel.
//
// The analysis follows every path through the function around a tripwire twice,
// once supposing that the read succeeded and once that it failed. On each path
// it knows which variables hold the failure or the read's result and which are
// zero, and so takes only the branches that are possible. What the first walk
// never reaches is the code that handles the failure.
//
// The second walk is at fault if it uses the result, or leaves the function as
// though nothing had happened. It is not if it returns an error, ends the
// goroutine, reads again, or hands the error to something that outlives the
// function.
//
// The same two walks, begun at an error parameter, summarize what a function
// does with an error, which is how must(err) is told from logError(err).
package tripwire
