package proof

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A Checkpoint says what a log was up to some seq. Its text is that of c2sp.org/tlog-checkpoint.
type Checkpoint struct {
	Origin string // the name of the key that signs it, a slash, and the name of the log
	Size   int64
	Root   Hash
}

// Sign returns the checkpoint as a signed note.
func (c Checkpoint) Sign(signer note.Signer) ([]byte, error) {
	return note.Sign(&note.Note{Text: fmt.Sprintf("%s\n%d\n%v\n", c.Origin, c.Size, c.Root)}, signer)
}

var errNoCheckpoint = errors.New("it is not a checkpoint")

// ParseCheckpoint reads a signed note without checking its signature.
func ParseCheckpoint(signed []byte) (c Checkpoint, err error) {
	text, _, found := bytes.Cut(signed, []byte("\n\n"))
	lines := strings.Split(string(text), "\n")
	if !found || len(lines) != 3 {
		return c, errNoCheckpoint
	}
	c.Origin = lines[0]
	if c.Size, err = strconv.ParseInt(lines[1], 10, 64); err != nil || c.Size < 0 {
		return c, errNoCheckpoint
	}
	if c.Root, err = tlog.ParseHash(lines[2]); err != nil {
		return c, errNoCheckpoint
	}
	return c, nil
}

// OpenCheckpoint is the inverse of [Checkpoint.Sign]. It fails unless the key has signed the note.
func OpenCheckpoint(signed []byte, key note.Verifier) (Checkpoint, error) {
	c, err := ParseCheckpoint(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	if _, err := note.Open(signed, note.VerifierList(key)); err != nil {
		return Checkpoint{}, fmt.Errorf("it is not signed by the key %s: %w", key.Name(), err)
	}
	return c, nil
}

var signedNote = regexp.MustCompile(`\A\s*((?:.+\n)+\n(?:— .+\n)+)`)

// SplitCheckpoints returns the signed notes that stand one after another in a file, which may have passed
// through an editor or a shell that changed the ends of its lines.
func SplitCheckpoints(file []byte) (notes [][]byte, err error) {
	file = append(bytes.ReplaceAll(bytes.TrimSpace(file), []byte("\r\n"), []byte("\n")), '\n')
	for len(file) > 0 {
		match := signedNote.FindSubmatch(file)
		if match == nil {
			return nil, errNoCheckpoint
		}
		if _, err := ParseCheckpoint(match[1]); err != nil {
			return nil, err
		}
		notes, file = append(notes, match[1]), file[len(match[0]):]
	}
	return notes, nil
}
