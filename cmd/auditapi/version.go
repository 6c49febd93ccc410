package main

import "runtime/debug"

// release is set by `make dist`.
var release string

// version returns the release, or else the tag or the commit that the go command built this from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
