package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/server"
)

// listening is what flags say of a command that takes requests.
type listening struct {
	addr, certFile, keyFile string
	memoryMiB               int
	limits                  server.Settings // whole once open has returned
}

const defaultMemoryMiB = 512

func listenFlags(cmd *cobra.Command, addr string) *listening {
	l, flags := &listening{}, cmd.Flags()
	flags.StringVar(&l.addr, "addr", addr, "the address to listen on")
	flags.StringVar(&l.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`, which is read again when it changes")
	flags.StringVar(&l.keyFile, "tls-key", "", "the PEM `FILE` with the certificate's private key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.IntVar(&l.memoryMiB, "memory", defaultMemoryMiB, "the `MiB` to stay under; more lets more requests and jobs run at once")
	flags.DurationVar(&l.limits.QueueTimeout, "queue-timeout", 10*time.Second, "how long a request waits for room before it gets 429 or 503")
	flags.DurationVar(&l.limits.RequestTimeout, "request-timeout", 2*time.Minute, "how long a request may take until its answer begins")
	flags.DurationVar(&l.limits.StallTimeout, "stall-timeout", 20*time.Second, "how long an upload or a download may stall")
	flags.DurationVar(&l.limits.DrainDelay, "drain-delay", 0, "how long to go on serving after SIGTERM, while /readyz says 503")
	flags.BoolVar(&l.limits.LogRequests, "log-requests", false, "log every request, and not only failures")
	return l
}

// A listener knows the URL at which programs on this machine reach it.
type listener struct {
	net.Listener
	URL string
}

// open checks the flags, starts to listen, and fits the garbage collector to the memory.
func (l *listening) open(cmd *cobra.Command) (listener, error) {
	if l.memoryMiB < defaultMemoryMiB || l.memoryMiB > 1<<20 {
		return listener{}, fmt.Errorf("--memory must be from %d, which the largest requests need, to %d", defaultMemoryMiB, 1<<20)
	}
	if min(l.limits.RequestTimeout, l.limits.StallTimeout) <= 0 || min(l.limits.QueueTimeout, l.limits.DrainDelay) < 0 {
		return listener{}, errors.New("--request-timeout and --stall-timeout must be above zero, and no duration below it")
	}
	l.limits.Memory = l.memoryMiB << 20
	tuneCollector(l.limits.Memory)

	log, err := newLog(cmd)
	if err != nil {
		return listener{}, err
	}
	cert := &certificate{certFile: l.certFile, keyFile: l.keyFile, log: log}
	if l.certFile != "" || l.keyFile != "" {
		if _, err := cert.current(nil); err != nil {
			return listener{}, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	socket, err := net.Listen("tcp", l.addr)
	if err != nil {
		return listener{}, fmt.Errorf("%w; choose another address with --addr", err)
	}
	if l.certFile == "" {
		return listener{socket, "http://" + localAddress(socket)}, nil
	}
	secure := tls.NewListener(socket, &tls.Config{GetCertificate: cert.current, NextProtos: []string{"http/1.1"}})
	return listener{secure, "https://" + localAddress(socket)}, nil
}

func localAddress(l net.Listener) string {
	addr, _ := l.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("127.0.0.1:%d", addr.Port)
	}
	return addr.String()
}

// tuneCollector trades a bounded amount of memory for time, unless the operator has chosen otherwise. The
// live heap is usually small, so by default the server would collect every few requests.
func tuneCollector(memory int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(800)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(memory / 4 * 3))
	}
}
