package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval/shellrisk"
	"github.com/sessioncore/sessioncore/internal/realpath"
	"github.com/sessioncore/sessioncore/llm"
)

const (
	// DefaultShellTimeout is the default of [Options.ShellTimeout].
	DefaultShellTimeout = 2 * time.Minute
	// DefaultMaxOutputSize is the default of [Options.MaxOutputSize].
	DefaultMaxOutputSize = 64 << 10
	// MaxFileSize is the largest file that is read, searched or edited.
	MaxFileSize = 64 << 20
)

// Options configure the tools.
type Options struct {
	// Allow and Deny are rules for shell commands, as in [shellrisk.Options].
	Allow, Deny []string
	// ShellTimeout is how long a command may run.
	ShellTimeout time.Duration
	// Env is the environment of commands. Nil is that of this process.
	Env []string
	// MaxOutputSize bounds a result, apart from a line that says what was cut.
	MaxOutputSize int
}

// A kit is what the tools share.
type kit struct {
	root    string // absolute, without links
	opts    Options
	writing sync.Mutex // keeps two edits of one file from losing one
}

// New returns the six tools for the folder root, which must exist. They hold
// nothing open.
func New(root string, opts Options) ([]llm.Tool, error) {
	if opts.ShellTimeout < 0 || opts.MaxOutputSize < 0 {
		return nil, fmt.Errorf("tools for %s: %w: a limit is negative", root, sessioncore.ErrInvalid)
	}
	opts.ShellTimeout = cmp.Or(opts.ShellTimeout, DefaultShellTimeout)
	opts.MaxOutputSize = cmp.Or(opts.MaxOutputSize, DefaultMaxOutputSize)
	opts.Env = slices.Clone(opts.Env)
	dir, err := filepath.Abs(root)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return nil, fmt.Errorf("tools for %s: %w: there is no such folder", root, sessioncore.ErrNotFound)
	}
	k := &kit{root: dir, opts: opts}
	rater := shellrisk.New(shellrisk.Options{Root: dir, Allow: opts.Allow, Deny: opts.Deny})
	reads := rateBy(func(in pathArgs) sessioncore.Rating { return rater.ReadPath(in.Path) })
	writes := rateBy(func(in pathArgs) sessioncore.Rating { return rater.WritePath(in.Path) })
	runs := rateBy(func(in shellArgs) sessioncore.Rating { return rater.Command(in.Command) })

	tool := func(t llm.Tool, rate func(json.RawMessage) sessioncore.Rating) llm.Tool { t.Rater = rate; return t }
	spec := func(name string, risk sessioncore.Risk, description string) llm.ToolSpec {
		readOnly := risk == sessioncore.RiskLow
		return llm.ToolSpec{Name: name, Description: description, Risk: risk, ReadOnly: readOnly, AvailableInPlanMode: readOnly}
	}
	return []llm.Tool{
		tool(llm.NewTool(spec("read_file", sessioncore.RiskLow,
			"Reads a text file in the workspace. A long file comes in parts."), confined(k, k.readFile)), reads),
		tool(llm.NewTool(spec("list_dir", sessioncore.RiskLow,
			"Lists a folder in the workspace. Folders end in / and links in @."), confined(k, k.listDir)), reads),
		tool(llm.NewTool(spec("search_files", sessioncore.RiskLow,
			"Finds the lines that match a regular expression, as path:line:text. It passes over ignored and binary files."), confined(k, k.searchFiles)), reads),
		tool(llm.NewTool(spec("write_file", sessioncore.RiskMedium,
			"Creates or replaces a file in the workspace, and any folders that it needs."), confined(k, k.writeFile)), writes),
		tool(llm.NewTool(spec("edit_file", sessioncore.RiskMedium,
			"Replaces one piece of text in a file. The text must occur exactly once."), confined(k, k.editFile)), writes),
		tool(llm.NewTool(spec("run_shell", sessioncore.RiskHigh,
			fmt.Sprintf("Runs a shell command in the workspace, without input, for at most %s, and returns its output. "+
				"Background processes end with it.", opts.ShellTimeout)), k.runShell), runs),
	}, nil
}

type pathArgs struct {
	Path string `json:"path,omitempty" jsonschema:"relative to the workspace; the default is the workspace itself"`
}

// rateBy decodes arguments as the handlers do, so that both see the same values.
func rateBy[In any](rate func(In) sessioncore.Rating) func(json.RawMessage) sessioncore.Rating {
	return func(args json.RawMessage) sessioncore.Rating {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return sessioncore.Rating{Risk: sessioncore.RiskHigh, Reason: "the arguments cannot be read: " + err.Error()}
		}
		return rate(in)
	}
}

// WrittenPaths returns the file that a call of write_file or edit_file writes,
// and nothing for any other call.
func WrittenPaths(call llm.ToolCall) []string {
	var in pathArgs
	if (call.Name != "write_file" && call.Name != "edit_file") || json.Unmarshal(call.Args, &in) != nil || in.Path == "" {
		return nil
	}
	return []string{in.Path}
}

// confined gives a handler the workspace, opened for this one call.
func confined[In any](k *kit, run func(context.Context, *os.Root, In) (string, error)) func(context.Context, In) (string, error) {
	return func(ctx context.Context, in In) (string, error) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		root, err := os.OpenRoot(k.root)
		if err != nil {
			return "", err
		}
		text, err := run(ctx, root, in)
		return strings.ToValidUTF8(text, "?"), errors.Join(err, root.Close())
	}
}

// locate returns the name below the root of the file that a model's path
// leads to. It resolves as the rater does, so the file that was rated is the
// file that is used. The [os.Root] still enforces the confinement.
func (k *kit) locate(path string) (string, error) {
	if len(path) > realpath.MaxBytes {
		return "", fmt.Errorf("%.200s: %w: a path has at most %d bytes", path, sessioncore.ErrLimit, realpath.MaxBytes)
	}
	name, err := filepath.Rel(k.root, realpath.Resolve(k.root, path))
	if err != nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%.200s: %w: it is outside the workspace %s", path, sessioncore.ErrDenied, k.root)
	}
	return name, nil
}
