package folder

import "os"

// A Scratch is a file in the temporary folder that lasts until it is closed.
type Scratch struct{ *os.File }

// NewScratch makes a scratch file. Where an open file can lose its name, not even a kill leaves it behind.
func NewScratch() (Scratch, error) {
	f, err := os.CreateTemp("", "auditapi-")
	if err == nil {
		_ = os.Remove(f.Name()) // Close tries again.
	}
	return Scratch{f}, err
}

// Close discards the file.
func (s Scratch) Close() error {
	err := s.File.Close()
	_ = os.Remove(s.Name()) // It is mostly gone already.
	return err
}
