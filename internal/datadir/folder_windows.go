package datadir

// closeToOthers leaves the access list that the folder inherits, which under the
// user's profile admits no other user.
func closeToOthers(string) error { return nil }
