//go:build unix

package harness

import "syscall"

// Freeze stops the server as a long pause of its machine would, until thaw is called or the test ends.
func (s *Server) Freeze() (thaw func()) {
	s.t.Helper()
	s.signal(syscall.SIGSTOP)
	thaw = func() { _ = s.cmd.Process.Signal(syscall.SIGCONT) } // it may have ended since
	s.t.Cleanup(thaw)
	return thaw
}
