package harness

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// PeakMemory returns the most bytes that the server has had resident, by the kernel's account.
func (s *Server) PeakMemory() int {
	s.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	var kib int
	if err == nil {
		_, figure, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(figure, &kib)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return kib << 10
}

// Interrupt asks the server to shut down, and returns what waits until it has and reports whether that was clean.
func (s *Server) Interrupt() (wait func() bool) {
	s.t.Helper()
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
	return func() bool {
		<-s.exited
		return s.cmd.ProcessState.Success()
	}
}
