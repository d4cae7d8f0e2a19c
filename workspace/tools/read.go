package tools

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/textfile"
	"github.com/sessioncore/sessioncore/workspace/internal/clip"
	"github.com/sessioncore/sessioncore/workspace/internal/rootfile"
)

type readArgs struct {
	Path   string `json:"path" jsonschema:"the file, relative to the workspace"`
	Offset uint32 `json:"offset,omitempty" jsonschema:"the first line to read, counted from 1"`
	Limit  uint32 `json:"limit,omitempty" jsonschema:"the most lines to read"`
}

func (k *kit) readFile(_ context.Context, root *os.Root, in readArgs) (string, error) {
	name, err := k.locate(in.Path)
	if err != nil {
		return "", err
	}
	text, err := readText(root, name)
	if err != nil {
		return "", err
	}
	part, err := k.part(text, in)
	if err == nil && !utf8.ValidString(part) {
		part += "\n[the file is not UTF-8, and ? stands for text that cannot be shown; write_file would lose it, so use edit_file]"
	}
	return part, err
}

// part returns the lines that in asks for, as far as they fit a result.
func (k *kit) part(text string, in readArgs) (string, error) {
	var out strings.Builder
	first, n := max(in.Offset, 1), uint32(0)
	for line := range strings.Lines(text) {
		switch n++; {
		case n < first:
		case n == first && len(line) > k.opts.MaxOutputSize:
			return fmt.Sprintf("%s\n[line %d is cut; continue with offset %d]", clip.Head(line, k.opts.MaxOutputSize), n, n+1), nil
		case out.Len()+len(line) > k.opts.MaxOutputSize, in.Limit > 0 && n-first == in.Limit:
			return fmt.Sprintf("%s[the file goes on; continue with offset %d]", &out, n), nil
		default:
			out.WriteString(line)
		}
	}
	if first > max(n, 1) {
		return "", fmt.Errorf("%s: %w: it has only %d lines", in.Path, sessioncore.ErrInvalid, n)
	}
	return out.String(), nil
}

func readText(root *os.Root, name string) (string, error) {
	data, err := rootfile.Read(root, name, MaxFileSize)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err == nil && clip.IsBinary(data) {
		err = fmt.Errorf("%s: %w: it is a binary file", name, sessioncore.ErrInvalid)
	}
	return string(data), err
}

func (k *kit) listDir(_ context.Context, root *os.Root, in pathArgs) (string, error) {
	name, err := k.locate(in.Path)
	if err != nil {
		return "", err
	}
	if info, err := root.Stat(name); err == nil && !info.IsDir() { // opening a pipe would wait
		return "", fmt.Errorf("%s: %w: it is not a folder", in.Path, sessioncore.ErrInvalid)
	}
	entries, err := fs.ReadDir(root.FS(), filepath.ToSlash(name))
	if err != nil {
		return "", err
	}
	if len(entries) == 0 {
		return "[the folder is empty]", nil
	}
	var out strings.Builder
	for i, entry := range entries {
		line := oneLine(entry.Name()) + map[fs.FileMode]string{fs.ModeDir: "/", fs.ModeSymlink: "@"}[entry.Type()] + "\n"
		if out.Len()+len(line) > k.opts.MaxOutputSize {
			return fmt.Sprintf("%s[%d more entries]", &out, len(entries)-i), nil
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

// oneLine keeps a file's name from passing for several lines of a result.
func oneLine(name string) string { return strings.ReplaceAll(name, "\n", `\n`) }
