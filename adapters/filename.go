package adapters

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

const (
	// digestMark starts a file name that stands for a name. The name itself is
	// the content of the file beside it that ends in nameSuffix.
	digestMark = "~"
	nameSuffix = ".name"
)

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}

// fileName spells a name so that every file system can hold it and tells it
// from all others. Escapes could outgrow a file name, hence the digest.
func fileName(name string) string {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == "" && !isDeviceName(name) {
		return name
	}
	return digestMark + digest(name)
}

// isDeviceName reports whether Windows reserves a lower-case name.
func isDeviceName(name string) bool {
	switch strings.TrimRight(name, "0123456789") {
	case "con", "prn", "aux", "nul":
		return len(name) == 3
	case "com", "lpt":
		return len(name) == 4
	}
	return false
}

// noteName lets ownNames find name in dir. Call it before making the file.
func noteName(dir, name string) error {
	spelled := fileName(name)
	if spelled == name {
		return nil
	}
	path := filepath.Join(dir, spelled+nameSuffix)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return replaceFile(path, []byte(name))
}

// literalNames returns the valid names that, with suffix, are in dir. Without a
// suffix it looks for folders, otherwise for files.
func literalNames(dir, suffix string) ([]string, error) {
	names, _, err := scanNames(dir, suffix)
	return names, err
}

// scanNames is literalNames that also counts the names that are not valid.
func scanNames(dir, suffix string) (names []string, unusable int, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	for _, e := range entries {
		switch name, ok := strings.CutSuffix(e.Name(), suffix); {
		case !ok || e.IsDir() != (suffix == ""):
		case store.CheckName(name) == nil:
			names = append(names, name)
		default:
			unusable++
		}
	}
	return names, unusable, nil
}

// ownNames is literalNames for a folder whose names are spelled by fileName.
func ownNames(dir, suffix string) ([]string, error) {
	names, err := literalNames(dir, suffix)
	for i, spelled := range names {
		if strings.HasPrefix(spelled, digestMark) {
			name, err := os.ReadFile(filepath.Join(dir, spelled+nameSuffix))
			if err != nil {
				return nil, fmt.Errorf("the name of %s: %w: %w", spelled+suffix, sessioncore.ErrCorrupt, err)
			}
			names[i] = string(name)
		}
	}
	return names, err
}

// checkSpelling refuses a path that reaches another name's file, as happens
// where the file system ignores case. Only there does it list the folder.
func checkSpelling(path string) error {
	dir, name := filepath.Split(path)
	if _, err := os.Lstat(dir + strings.ToUpper(name)); err != nil {
		return nil //nolint:nilerr // case matters here, or there is no such file
	}
	entries, err := os.ReadDir(dir)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
		return err
	}
	return fmt.Errorf("%s: %w: this file system cannot tell the id from another that is in use", path, sessioncore.ErrInvalid)
}
