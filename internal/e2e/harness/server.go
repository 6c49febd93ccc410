package harness

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang fails with a message. No test passes by being quick.
const patience = time.Minute

var listening = regexp.MustCompile(`(?m)^auditapi is listening on (https?://[0-9.:]+)\s`)

var internalFault = regexp.MustCompile(`.* status=500 .*`)

// A Server is a running `auditapi serve` or `auditapi agent`.
type Server struct {
	URL string

	t      testing.TB
	cmd    *exec.Cmd
	output output
	exited chan struct{}
}

// Serve starts a server on a free port and returns once it listens. The end of the test stops it, and shows
// its output if the test failed.
func (s *Site) Serve(flags ...string) *Server {
	s.t.Helper()
	return s.Listen("serve", flags...)
}

// Listen is [Site.Serve] for any command that takes requests.
func (s *Site) Listen(command string, flags ...string) *Server {
	s.t.Helper()
	cmd := s.Command(append([]string{command, "--addr", "127.0.0.1:0"}, flags...)...)
	server := &Server{t: s.t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &server.output, &server.output
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = patience
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Stop reads the exit code; after Kill there is none.
		close(server.exited)
	}()
	s.t.Cleanup(func() {
		<-server.exited
		if s.t.Failed() {
			printed := server.Output()
			s.t.Logf("the output of the server at %s ends:\n%s", server.URL, printed[max(0, len(printed)-4000):])
			for _, line := range internalFault.FindAllString(printed, 5) {
				s.t.Log(line)
			}
		}
	})
	server.URL = server.Await(listening)[1]
	return server
}

// Output returns all that the server has printed so far, on both streams.
func (s *Server) Output() string { return s.output.String() }

// Await waits until the server has printed a match of pattern, and returns the match and its groups.
func (s *Server) Await(pattern *regexp.Regexp) []string {
	s.t.Helper()
	var match []string
	Eventually(s.t, "the server prints "+pattern.String(), func() bool {
		select {
		case <-s.exited:
			s.t.Fatalf("the server ended with %v", s.cmd.ProcessState)
		default:
		}
		match = pattern.FindStringSubmatch(s.Output())
		return match != nil
	})
	return match
}

// Stop asks the server to shut down, and fails the test unless it does so cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	s.end(syscall.SIGTERM)
	if !s.cmd.ProcessState.Success() {
		s.t.Errorf("the server ended with %v", s.cmd.ProcessState)
	}
}

// Kill ends the server as kill -9 does.
func (s *Server) Kill() {
	s.t.Helper()
	s.end(syscall.SIGKILL)
}

func (s *Server) end(signal os.Signal) {
	s.t.Helper()
	s.signal(signal)
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Fatalf("the server outlived the signal %q", signal)
	}
}

// signal fails the test if the server has already ended, and says how it did.
func (s *Server) signal(signal os.Signal) {
	s.t.Helper()
	if err := s.cmd.Process.Signal(signal); errors.Is(err, os.ErrProcessDone) {
		<-s.exited
		s.t.Fatalf("the server at %s had already ended, with %v", s.URL, s.cmd.ProcessState)
	} else if err != nil {
		s.t.Fatalf("signal the server: %v", err)
	}
}

// Eventually returns once done is true. It fails the test, naming what it waited for, if that never happens.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// output is a buffer that a test may read while a process writes it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
