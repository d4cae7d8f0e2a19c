package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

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
	k.writing.Lock()
	defer k.writing.Unlock()
	if err := replace(root, name, []byte(in.Content)); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s", len(in.Content), filepath.ToSlash(name)), nil
}

// replace writes a file in one step. One that exists keeps its mode.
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
	case info.Mode()&0o222 == 0: // a rename would get round it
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

// editEncoded edits a file in the encoding that it has.
func editEncoded(data []byte, old, replacement string) ([]byte, error) {
	codec := map[string]encoding.Encoding{
		"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
		"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
	}[string(data[:min(2, len(data))])]
	if codec == nil {
		codec = encoding.Nop
	}
	data, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	text, err := edit(string(data), old, replacement)
	if err != nil {
		return nil, err
	}
	return codec.NewEncoder().Bytes([]byte(text))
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
