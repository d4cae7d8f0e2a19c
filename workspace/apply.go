package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore/workspace/internal/rootfile"
)

// ownerAll is the mode that lets a restore work within a folder.
const ownerAll fs.FileMode = 0o700

// An applier writes steps to the workspace.
type applier struct {
	objects objects
	root    *os.Root
	now     *node  // the workspace that the steps were planned for
	temp    string // the name of a file while it is being written
}

// apply takes arranged steps. When it returns nil, they are durable.
func (a applier) apply(ctx context.Context, steps []step) error {
	upwards := slices.Clone(steps)
	slices.Reverse(upwards)
	for _, phase := range []struct {
		steps []step
		take  func(dir *os.Root, name string, s step) error
		picks func(s step) bool
	}{
		{steps, a.unlockFolder, func(s step) bool { return s.From.Kind == kindDir }},
		{upwards, a.remove, step.removes},
		{steps, a.create, func(s step) bool { return s.To.Kind != kindAbsent }},
		{upwards, a.finishFolder, func(s step) bool { return s.To.Kind == kindDir }},
	} {
		for _, s := range phase.steps {
			if !phase.picks(s) {
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			err := inFolder(a.root, path.Dir(s.Path), func(dir *os.Root) error { return phase.take(dir, path.Base(s.Path), s) })
			if err != nil {
				return fmt.Errorf("restore %s: %w", s.Path, err)
			}
		}
	}
	return inParents(a.root, steps, syncDir)
}

// removes reports whether what the path holds must go first. A file or link
// replaces another in one rename.
func (s step) removes() bool {
	return s.From.Kind != kindAbsent && (s.To.Kind == kindAbsent || (s.From.Kind == kindDir) != (s.To.Kind == kindDir))
}

func (applier) unlockFolder(dir *os.Root, name string, s step) error {
	if s.From.Mode&ownerAll == ownerAll {
		return nil
	}
	return setFolderMode(dir, name, s.From.Mode|ownerAll)
}

func (applier) finishFolder(dir *os.Root, name string, s step) error {
	return setFolderMode(dir, name, s.To.Mode)
}

func setFolderMode(parent *os.Root, name string, mode fs.FileMode) error {
	return inFolder(parent, name, func(dir *os.Root) error { return dir.Chmod(".", mode) })
}

func (a applier) remove(dir *os.Root, name string, s step) error {
	if err := a.checkUntouched(dir, name, s.Path, s.From); err != nil {
		return err
	}
	return dir.Remove(name)
}

func (a applier) create(dir *os.Root, name string, s step) error {
	if s.removes() {
		s.From = state{}
	}
	if s.To.Kind == kindDir {
		if s.From.Kind == kindDir {
			return nil
		}
		return dir.Mkdir(name, ownerAll)
	}
	data, err := a.objects.get(s.To.Sum)
	if err != nil {
		return err
	}
	if err := a.checkUntouched(dir, name, s.Path, s.From); err != nil {
		return err
	}
	if s.To.Kind == kindFile {
		return rootfile.Replace(dir, name, a.temp, data, &s.To.Mode)
	}
	if err := dir.Symlink(string(data), a.temp); err != nil {
		return err
	}
	return dir.Rename(a.temp, name)
}

// checkUntouched catches an edit that was made while the restore was running.
func (a applier) checkUntouched(dir *os.Root, name, path string, expected state) error {
	info, err := dir.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && expected.Kind == kindAbsent:
		return nil
	case errors.Is(err, fs.ErrNotExist), err == nil && expected.Kind == kindAbsent:
		return refuse(RefusalWorkspaceChanged, path)
	case err != nil || (info.IsDir() && expected.Kind == kindDir):
		return err
	}
	// The change time is no guide: restoring a hard link moves that of its twin.
	if is, was := stampOf(info), a.now.find(path).Stamp; is.Size != was.Size || is.Modified != was.Modified {
		return refuse(RefusalWorkspaceChanged, path)
	}
	return nil
}

// errNoFolder reports a link or file where a folder was.
var errNoFolder = errors.New("a folder on its path has been replaced")

// inFolder calls do with the folder at the slash-separated path. Unlike
// [os.Root] by itself it follows no link, not even one that stays inside.
func inFolder(root *os.Root, path string, do func(dir *os.Root) error) error {
	if path == "." || path == "" {
		return do(root)
	}
	name, rest, _ := strings.Cut(path, "/")
	named, err := root.Lstat(name)
	if err != nil {
		return err
	}
	if !named.IsDir() {
		return errNoFolder
	}
	dir, err := root.OpenRoot(name)
	if err != nil {
		return err
	}
	opened, err := dir.Stat(".")
	if err == nil && !os.SameFile(named, opened) {
		err = errNoFolder
	}
	if err == nil {
		err = inFolder(dir, rest, do)
	}
	return errors.Join(err, dir.Close())
}

// inParents calls do once for each folder that holds a step's path, if it exists.
func inParents(root *os.Root, steps []step, do func(dir *os.Root) error) error {
	seen := map[string]bool{}
	for _, s := range steps {
		if dir := path.Dir(s.Path); !seen[dir] {
			seen[dir] = true
			if err := inFolder(root, dir, do); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errNoFolder) {
				return err
			}
		}
	}
	return nil
}
