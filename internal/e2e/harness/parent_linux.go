package harness

import "syscall"

// endWithParent stops a command when the test binary ends without its cleanups, as it does on a timeout.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
