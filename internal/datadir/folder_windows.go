package datadir

// Sync does nothing: Windows cannot flush a folder, and NTFS journals its names.
func Sync(string) error { return nil }

// closeToOthers leaves the access list that the folder inherits, which under the
// user's profile admits no other user.
func closeToOthers(string) error { return nil }
