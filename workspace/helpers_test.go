package workspace_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/workspace"
)

// A project is a workspace under test.
type project struct {
	*workspace.Workspace
	t    testing.TB
	opts workspace.Options
}

func newProject(t testing.TB, opts workspace.Options, setup string) *project {
	t.Helper()
	opts.Dir = t.TempDir()
	w, err := workspace.Open(t.Context(), t.TempDir(), opts)
	require.NoError(t, err)
	p := &project{w, t, opts}
	p.sh(setup)
	return p
}

// reopen stands for a new process.
func (p *project) reopen() *project {
	w, err := workspace.Open(p.t.Context(), p.Root(), p.opts)
	require.NoError(p.t, err)
	return &project{w, p.t, p.opts}
}

func (p *project) sh(script string) string {
	p.t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		p.t.Skip("the test needs a POSIX shell")
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.Root()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.opts.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, string(out))
	return string(out)
}

func (p *project) needGit() {
	if _, err := exec.LookPath("git"); err != nil {
		p.t.Skip("the test needs git")
	}
}

func (p *project) snap(label workspace.Label, turn, call string, paths ...string) workspace.Snapshot {
	p.t.Helper()
	s, err := p.Snapshot(p.t.Context(), workspace.Point{Label: label, SessionID: "s", TurnID: turn, CallID: call, ToolName: "run_shell", Paths: paths})
	require.NoError(p.t, err)
	return s
}

// call runs a script as a tool call, and returns the snapshot before it.
func (p *project) call(turn, call, script string, paths ...string) workspace.Snapshot {
	p.t.Helper()
	before := p.snap(workspace.LabelTool, turn, call)
	p.sh(script)
	p.snap(workspace.LabelPostTool, turn, call, paths...)
	return before
}

func (p *project) changes(turn, call string) workspace.Changes {
	p.t.Helper()
	c, err := p.CallChanges(p.t.Context(), turn, call)
	require.NoError(p.t, err)
	return c
}

func (p *project) undo(turns ...string) (workspace.Result, error) {
	return p.Undo(p.t.Context(), workspace.UndoRequest{TurnIDs: turns})
}

func (p *project) content() map[string]string { return contentOf(p.t, p.Root()) }

// stored returns the files of the snapshot folder that match a pattern.
func (p *project) stored(pattern string) []string {
	files, err := filepath.Glob(filepath.Join(p.opts.Dir, "*", pattern))
	require.NoError(p.t, err)
	return files
}

// contentOf maps every path below root to its mode and content.
func contentOf(t testing.TB, root string) map[string]string {
	t.Helper()
	content := map[string]string{}
	require.NoError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var data []byte
		if info.Mode().IsRegular() {
			data, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		content[filepath.ToSlash(path[len(root):])] = fmt.Sprintf("%v %s%s", info.Mode(), data, target)
		return err
	}))
	return content
}

func pathsOf(c workspace.Changes) []string {
	var paths []string
	for _, f := range c.Files {
		paths = append(paths, f.Path)
	}
	return paths
}

func requireRefused(t testing.TB, err error, code workspace.Refusal, paths ...string) {
	t.Helper()
	var refused *workspace.RefusedError
	require.ErrorAs(t, err, &refused)
	require.Equal(t, workspace.RefusedError{Code: code, Paths: paths}, *refused)
}
