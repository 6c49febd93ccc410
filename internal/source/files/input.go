package files

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An Input is one file, or standard input.
type Input struct {
	Name string
	Info fs.FileInfo // nil when there is no file behind it
	open func() (io.ReadCloser, error)
	body []byte // all of it, if it is a request's
}

// Find returns the files that the paths name, with those in folders, at any depth, in the order of their
// names. "-" is stdin. It returns apart the names that start with a dot, which it leaves out of folders.
func Find(paths []string, stdin io.Reader) (inputs []Input, hidden []string, err error) {
	add := func(path string) error {
		info, err := os.Stat(path)
		inputs = append(inputs, Input{Name: path, Info: info, open: func() (io.ReadCloser, error) { return os.Open(path) }})
		return err
	}
	for _, root := range paths {
		if root == "-" {
			inputs = append(inputs, standardInput(stdin))
			continue
		}
		if info, statErr := os.Stat(root); statErr != nil || !info.IsDir() {
			err = add(root)
		} else {
			root += string(filepath.Separator) // This has a link to a folder followed.
			err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				switch {
				case err != nil || path == root:
					return err
				case strings.HasPrefix(entry.Name(), "."):
					if hidden = append(hidden, path); entry.IsDir() {
						return fs.SkipDir
					}
				case !entry.IsDir():
					return add(path)
				}
				return nil
			})
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return inputs, hidden, nil
}

func standardInput(stdin io.Reader) Input {
	in := Input{Name: "standard input", open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}
	if file, ok := stdin.(*os.File); ok {
		in.Info, _ = file.Stat() // Without it, only the size is unknown.
	}
	return in
}

// Size returns how many bytes the inputs have, or -1 if one is a stream.
func Size(inputs []Input) (size int64) {
	for _, in := range inputs {
		if in.Info == nil || !in.Info.Mode().IsRegular() {
			return -1
		}
		size += in.Info.Size()
	}
	return size
}
