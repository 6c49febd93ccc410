// Package wholepkg is required as a whole.
//
//completeness:required
package wholepkg
