//go:build !linux

package harness

import "syscall"

// endWithParent does nothing: only Linux can signal a process when its parent ends.
func endWithParent() *syscall.SysProcAttr { return nil }
