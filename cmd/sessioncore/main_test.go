package main_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/providertest"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

// binary is the command, built once for all tests.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "sessioncore-cli")
	if err != nil {
		return err
	}
	binary = filepath.Join(dir, "sessioncore.exe")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	m.Run()
	return os.RemoveAll(dir)
}

// A user has folders of their own, and runs the command in the workspace.
type user struct {
	*testing.T
	userHome, home, workspace string
	env                       []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	u := &user{T: t, userHome: filepath.Join(root, "user"), home: filepath.Join(root, "home"), workspace: filepath.Join(root, "project")}
	require.NoError(t, os.Mkdir(u.userHome, 0o700))
	require.NoError(t, os.Mkdir(u.workspace, 0o700))
	return u
}

func (u *user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.Context(), 2*time.Minute)
	u.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = u.workspace
	cmd.Env = append([]string{
		"HOME=" + u.userHome, "USERPROFILE=" + u.userHome, "CHAINLESSCHAIN_HOME=" + u.home,
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "TZ=UTC",
	}, u.env...)
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (u *user) typing(input string, args ...string) outcome {
	u.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(u, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (u *user) ok(args ...string) outcome {
	u.Helper()
	out := u.typing("", args...)
	require.Zero(u, out.code, "%v: %s", args, out.stderr)
	return out
}

// fails expects an exit code, with a last line of standard error that has cause.
func (u *user) fails(code int, cause string, args ...string) outcome {
	u.Helper()
	out := u.typing("", args...)
	require.Equal(u, code, out.code, "%v: %s", args, out.stderr)
	require.Regexp(u, `(^|\n)sessioncore: .*`+cause+`.*\n$`, out.stderr, args)
	return out
}

func (u *user) json(args ...string) string {
	u.Helper()
	return u.ok(append(args, "--json")...).stdout
}

// line returns the one line that a command prints, such as an id.
func (u *user) line(args ...string) string {
	u.Helper()
	return strings.TrimSuffix(u.ok(args...).stdout, "\n")
}

// at returns the value at a dotted path in JSON. A "*" maps over an array.
func at(t testing.TB, text, path string) any {
	t.Helper()
	var v any
	require.NoError(t, json.Unmarshal([]byte(text), &v), text)
	return walk(v, strings.Split(path, "."))
}

func walk(v any, path []string) any {
	if len(path) == 0 {
		return v
	}
	if path[0] != "*" {
		object, _ := v.(map[string]any)
		return walk(object[path[0]], path[1:])
	}
	items, isArray := v.([]any)
	if !isArray {
		return nil
	}
	all := []any{}
	for _, item := range items {
		all = append(all, walk(item, path[1:]))
	}
	return all
}

// array makes one JSON array of JSON lines.
func array(lines string) string {
	return "[" + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",") + "]"
}

func (u *user) write(path, content string) {
	u.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.workspace, path)
	}
	require.NoError(u, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(u, os.WriteFile(path, []byte(content), 0o600))
}

// tree returns the content of each file below dir, and "" for each folder.
func (u *user) tree(dir string) map[string]string {
	u.Helper()
	files := map[string]string{}
	require.NoError(u, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !d.IsDir() {
			data, err = os.ReadFile(filepath.Join(dir, path))
		}
		if path != "." {
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func (u *user) files() map[string]string { return u.tree(u.workspace) }

// A provider answers on loopback with a script.
type provider struct{ *providertest.Server }

func (u *user) provider(replies ...streamtest.Reply) provider {
	return provider{providertest.New(u, providertest.Script("ollama", replies...)...)}
}

// with adds the provider's flags to a command line.
func (p provider) with(args ...string) []string {
	return slices.Concat(args, []string{"--base-url", p.URL})
}

func (p provider) lastRequest() string {
	requests := p.Requests()
	return string(requests[len(requests)-1].Body)
}

// turn runs one turn of a session, with nothing to confirm.
func (u *user) turn(id, prompt string, replies ...streamtest.Reply) provider {
	u.Helper()
	p := u.provider(replies...)
	u.ok(p.with("agent", "--session", id, "--policy", "autopilot", "-p", prompt)...)
	return p
}

func writes(path, content string) streamtest.Reply {
	return streamtest.Call("write_file", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content))
}

// A process is a command that is still running. Its two outputs are read as one.
type process struct {
	*testing.T
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (u *user) start(args ...string) *process {
	u.Helper()
	cmd := u.command(args...)
	in, err := cmd.StdinPipe()
	require.NoError(u, err)
	out, err := cmd.StdoutPipe()
	require.NoError(u, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(u, cmd.Start())
	u.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	return &process{u.T, cmd, in, bufio.NewReader(out)}
}

func (p *process) send(line string) {
	p.Helper()
	_, err := io.WriteString(p.in, line+"\n")
	require.NoError(p, err)
}

// until returns the output up to and including text.
func (p *process) until(text string) string {
	p.Helper()
	var got []byte
	for !bytes.HasSuffix(got, []byte(text)) {
		b, err := p.out.ReadByte()
		require.NoError(p, err, "waiting for %q after %q", text, got)
		got = append(got, b)
	}
	return string(got)
}

// lineWith returns the next whole line that has text.
func (p *process) lineWith(text string) string {
	p.Helper()
	got := p.until(text)
	return got[strings.LastIndex(got, "\n")+1:] + p.until("\n")
}

func (p *process) interrupt() {
	p.Helper()
	require.NoError(p, p.cmd.Process.Signal(os.Interrupt))
}

// finish ends the input, and returns the exit code.
func (p *process) finish() int {
	p.Helper()
	require.NoError(p, p.in.Close())
	_, err := io.Copy(io.Discard, p.out)
	require.NoError(p, err)
	_ = p.cmd.Wait() // the code tells
	return p.cmd.ProcessState.ExitCode()
}

func (u *user) needsUnix() {
	if runtime.GOOS == "windows" {
		u.Skip("needs signals or a POSIX shell")
	}
}
