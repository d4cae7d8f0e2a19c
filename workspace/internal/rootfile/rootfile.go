// Package rootfile reads and replaces regular files within an [os.Root].
package rootfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/sessioncore/sessioncore"
)

// ModeBits are the bits of a mode that chmod sets.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Open opens a regular file for reading. It refuses anything else, and does
// not wait for the writer of a pipe.
func Open(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s: %w: it is not a regular file", name, sessioncore.ErrInvalid)
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// Read returns the content of a regular file of at most limit bytes.
func Read(root *os.Root, name string, limit int64) ([]byte, error) {
	f, info, err := Open(root, name)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if info.Size() <= limit {
		data.Grow(int(info.Size()) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(f, limit+1))
	}
	if max(info.Size(), int64(data.Len())) > limit {
		err = fmt.Errorf("%s: %w: it is larger than %d bytes", name, sessioncore.ErrLimit, limit)
	}
	return data.Bytes(), errors.Join(err, f.Close())
}

// Replace writes data to the new file temp, and renames that to name once it
// is on disk. A nil mode gives that of any new file. The owner stays.
func Replace(root *os.Root, name, temp string, data []byte, mode *fs.FileMode) error {
	perm := fs.FileMode(0o666)
	if mode != nil {
		perm = 0o600 // private content must not show in between
	}
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if old, err := root.Lstat(name); err == nil {
		keepOwner(f, old) // before the mode, whose set-id bits it would clear
	}
	if _, err = f.Write(data); err == nil && mode != nil {
		err = f.Chmod(*mode)
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temp))
	}
	return nil
}
