package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// inBytes is the unit of a progress bar that counts bytes.
const inBytes = ""

// A progress is a bar that leaves no trace, and shows only on a terminal.
type progress struct {
	mu     sync.Mutex
	screen io.Writer
	bar    *progressbar.ProgressBar // nil while there is none to show
	start  func(total int64) *progressbar.ProgressBar
}

// newProgress returns a bar on screen, unless the command's output will be running across a terminal too.
func newProgress(screen, output io.Writer, doing, unit string) *progress {
	p := &progress{screen: screen}
	if !isTerminal(screen) || isTerminal(output) {
		return p
	}
	options := []progressbar.Option{
		progressbar.OptionSetWriter(screen), progressbar.OptionSetDescription(doing), progressbar.OptionSetWidth(20),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100 * time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSpinnerType(14), progressbar.OptionShowBytes(unit == inBytes),
	}
	if unit != inBytes {
		options = append(options, progressbar.OptionShowIts(), progressbar.OptionSetItsString(unit))
	}
	p.start = func(total int64) *progressbar.ProgressBar { return progressbar.NewOptions64(total, options...) }
	return p
}

// set shows how much is done. A total of -1 is unknown. A bar that cannot be drawn is no reason to stop.
func (p *progress) set(done, total int64) {
	if p.start == nil || total == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar == nil {
		p.bar = p.start(total)
	}
	_ = p.bar.Set64(done)
}

// println puts a line above the bar.
func (p *progress) println(line any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
	fmt.Fprintln(p.screen, line)
}

// clear takes the bar off the screen until it is next set.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
