package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/ids"
	"github.com/sessioncore/sessioncore/workspace/internal/rootfile"
)

type writeArgs struct {
	Path    string `json:"path" jsonschema:"the file, relative to the workspace"`
	Content string `json:"content" jsonschema:"the whole new content"`
}

func (k *kit) writeFile(_ context.Context, root *os.Root, in writeArgs) (string, error) {
	name, err := k.locate(in.Path)
	if err != nil {
		return "", err
	}
	if strings.HasSuffix(filepath.ToSlash(in.Path), "/") {
		return "", fmt.Errorf("%s: %w: it names a folder", in.Path, sessioncore.ErrInvalid)
	}
	k.writing.Lock()
	defer k.writing.Unlock()
	data, err := encodeLike(headOf(root, name), in.Content)
	if err == nil {
		err = replace(root, name, data)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s", len(data), filepath.ToSlash(name)), nil
}

// headOf returns enough of a file to hold a byte order mark, if it can be read.
func headOf(root *os.Root, name string) []byte {
	f, _, err := rootfile.Open(root, name)
	if err != nil {
		return nil
	}
	head, err := io.ReadAll(io.LimitReader(f, 4))
	if errors.Join(err, f.Close()) != nil {
		return nil
	}
	return head
}

// mayWrite asks the system, since a mode does not say whose file it is.
func mayWrite(root *os.Root, name string) bool {
	f, err := root.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		err = f.Close()
	}
	return !errors.Is(err, fs.ErrPermission)
}

// replace writes a file in one step. One that exists keeps its mode and owner.
func replace(root *os.Root, name string, data []byte) error {
	var mode *fs.FileMode
	switch info, err := root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s: %w: it is not a regular file", name, sessioncore.ErrInvalid)
	case info.Mode()&0o222 == 0 || !mayWrite(root, name): // a rename would get round it
		return fmt.Errorf("%s: %w: it is read-only", name, sessioncore.ErrDenied)
	default:
		mode = new(info.Mode() & rootfile.ModeBits)
	}
	return rootfile.Replace(root, name, filepath.Join(filepath.Dir(name), ids.New(".write-", 16)), data, mode)
}

type editArgs struct {
	Path string `json:"path" jsonschema:"the file, relative to the workspace"`
	Old  string `json:"old_string" jsonschema:"the text to replace, with enough around it to be unique"`
	New  string `json:"new_string" jsonschema:"the text to put in its place"`
}

func (k *kit) editFile(_ context.Context, root *os.Root, in editArgs) (string, error) {
	name, err := k.locate(in.Path)
	if err != nil {
		return "", err
	}
	k.writing.Lock()
	defer k.writing.Unlock()
	data, err := rootfile.Read(root, name, MaxFileSize)
	if err != nil {
		return "", err
	}
	if data, err = editEncoded(data, in.Old, in.New); err != nil {
		return "", fmt.Errorf("%s: %w: %w", in.Path, sessioncore.ErrInvalid, err)
	}
	if err := replace(root, name, data); err != nil {
		return "", err
	}
	return "Edited " + filepath.ToSlash(name), nil
}

// edit replaces the one occurrence of old. LF and CRLF match each other, and
// the new text gets the line ends of the line where it starts.
func edit(text, old, replacement string) (string, error) {
	if old == "" {
		return "", errors.New("old_string is empty")
	}
	plain, old := withLF(text), withLF(old)
	at := strings.Index(plain, old)
	if at < 0 {
		return "", errors.New("old_string is not in the file")
	}
	if at != strings.LastIndex(plain, old) {
		return "", fmt.Errorf("old_string occurs %d times; add text around it to pick one", max(2, strings.Count(plain, old)))
	}
	start := advance(text, 0, at)
	end := advance(text, start, len(old))
	lineEnd := strings.LastIndexByte(text, '\n') // the last line may have none of its own
	if next := strings.IndexByte(text[start:], '\n'); next >= 0 {
		lineEnd = start + next
	}
	if replacement = withLF(replacement); lineEnd > 0 && text[lineEnd-1] == '\r' {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	return text[:start] + replacement + text[end:], nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// advance moves n bytes on from the index at, counting CRLF as one.
func advance(text string, at, n int) int {
	for range n {
		if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
