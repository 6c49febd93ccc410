package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is a command that runs until it is told to end.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// launch starts cmd. Once exited is closed, cmd.ProcessState says how it ended.
func launch(cmd *exec.Cmd) (*process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// await returns once the process answers at path.
func (p *process) await(ctx context.Context, w *wire, path string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		_, err := w.get(ctx, path)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended before it was ready", p.cmd.Path)
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w", p.cmd.Path, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (p *process) stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		_ = p.cmd.Process.Kill() // It has ended, or this system has no such signal.
	}
	if <-p.exited; !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s ended with %v", p.cmd.Path, p.cmd.ProcessState)
	}
	return nil
}

// peakMiB returns the most that the process has had resident. Only Linux tells; elsewhere it is 0.
func (p *process) peakMiB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kib, _ := strconv.ParseFloat(number, 64)
	return kib / 1024
}

// cpuTime returns how much the process has used. Only Linux tells; elsewhere it is 0.
func (p *process) cpuTime() (used time.Duration) {
	const tick, userTime = 10 * time.Millisecond, 11 // its place after the command's name; the system's time follows
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(stat), ") ")
	if fields := strings.Fields(rest); len(fields) > userTime+1 {
		for _, field := range fields[userTime:][:2] {
			ticks, _ := strconv.Atoi(field)
			used += time.Duration(ticks) * tick
		}
	}
	return used
}
