package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
)

// A terminalFile is a stream that may be a terminal.
type terminalFile interface {
	io.Writer
	Fd() uintptr
}

func isTerminal(stream any) bool {
	file, ok := stream.(terminalFile)
	return ok && term.IsTerminal(int(file.Fd()))
}

// widthOf returns how many columns a terminal has, or 0 for any other stream.
func widthOf(stream io.Writer) (width int) {
	if file, ok := stream.(terminalFile); ok {
		width, _, _ = term.GetSize(int(file.Fd()))
	}
	return max(width, 0)
}

// A screen is a terminal to which only visible text, tabs and line breaks get through. So whatever a command
// prints, what is in an event cannot move the cursor or change a colour.
type screen struct {
	terminalFile
	mu      sync.Mutex
	partial []byte // the start of a character whose end has yet to be written
}

// guarded returns a screen for a terminal, and any other stream as it is.
func guarded(stream io.Writer) io.Writer {
	if file, ok := stream.(terminalFile); ok && isTerminal(file) {
		return &screen{terminalFile: file}
	}
	return stream
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := string(s.partial) + string(p)
	end := len(text)
	for i := max(0, end-utf8.UTFMax+1); i < end; i++ {
		if !utf8.FullRuneInString(text[i:]) {
			end = i
		}
	}
	s.partial = []byte(text[end:])
	_, err := io.WriteString(s.terminalFile, visibleLines(text[:end]))
	return len(p), err
}

// visible spells each character that a terminal would obey, or not show, as JSON does: \u001b.
func visible(text string) string { return escapeAllBut(text, "") }

// visibleLines is visible for text that has lines and tabs of its own.
func visibleLines(text string) string {
	return escapeAllBut(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

func escapeAllBut(text, kept string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(kept, r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
