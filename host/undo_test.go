package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
	"github.com/sessioncore/sessioncore/workspace"
	"github.com/sessioncore/sessioncore/workspace/tools"
)

// A project is a workspace with the built-in tools.
type project struct {
	t    *testing.T
	root string
	cfg  host.Config
}

func newProject(t *testing.T, replies ...streamtest.Reply) project {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("uses a POSIX shell and file modes")
	}
	root := t.TempDir()
	ws, err := workspace.Open(t.Context(), root, workspace.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	builtin, err := tools.New(root, tools.Options{})
	require.NoError(t, err)
	return project{t, root, host.Config{
		Store: store.NewMemory(), Model: streamtest.New(replies...), Tools: builtin, Workspace: ws,
		Policy: approval.PolicyAutopilot, Delegation: host.DelegationConfig{Tool: true},
	}}
}

func (p project) write(name, content string) {
	path := filepath.Join(p.root, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o600))
}

// files maps the names at the top to "mode content".
func (p project) files() map[string]string {
	entries, err := os.ReadDir(p.root)
	require.NoError(p.t, err)
	found := map[string]string{}
	for _, entry := range entries {
		stat, err := entry.Info()
		require.NoError(p.t, err)
		content, err := os.ReadFile(filepath.Join(p.root, entry.Name()))
		require.NoError(p.t, err)
		found[entry.Name()] = fmt.Sprintf("%o %s", stat.Mode().Perm(), content)
	}
	return found
}

func refusal(t *testing.T, s *host.Session) *workspace.RefusedError {
	t.Helper()
	_, err := s.PatchUndo(t.Context(), host.UndoOptions{})
	var refused *workspace.RefusedError
	require.ErrorAs(t, err, &refused)
	return refused
}

func TestPatchUndoRestoresWhatTheTurnChangedAndNothingElse(t *testing.T) {
	p := newProject(t,
		call("list_dir", `{"path":"."}`), say("looked"),
		call("write_file", `{"path":"a","content":"agent"}`), call("run_shell", `{"command":"rm gone; chmod 755 run; echo hi > made"}`),
		call("delegate", `{"task":"write"}`), call("write_file", `{"path":"child","content":"c"}`), say("wrote"), say("done"))
	for _, name := range []string{"a", "gone", "run", "mine"} {
		p.write(name, "original")
	}
	want := p.files()
	s := start(t, p.cfg, host.SessionOptions{})
	send(t, s, "look")
	results := send(t, s, "change").Results

	for i, paths := range [][]string{{"a"}, {"gone", "made", "run"}} {
		changes, err := s.Changes(t.Context(), "", results[i].CallID)
		require.NoError(t, err)
		var got []string
		for _, file := range changes.Files {
			got = append(got, file.Path)
		}
		assert.Equal(t, paths, got)
	}
	_, err := s.Changes(t.Context(), "", "no-such-call")
	require.ErrorIs(t, err, sessioncore.ErrNotFound)

	p.write("mine", "edited")
	want["mine"] = "600 edited"
	changed := p.files()
	dry, err := s.PatchUndo(t.Context(), host.UndoOptions{DryRun: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "child", "gone", "made", "run"}, dry.Files.Paths)
	assert.Nil(t, dry.Session)
	assert.Equal(t, changed, p.files())

	branch, err := s.PatchUndo(t.Context(), host.UndoOptions{})
	require.NoError(t, err)
	assert.Equal(t, want, p.files())
	assert.Equal(t, "change", branch.OriginalText)
	assert.Len(t, turns(t, s), 2)

	branch, err = branch.Session.PatchUndo(t.Context(), host.UndoOptions{})
	require.NoError(t, err)
	assert.False(t, branch.Files.FilesRestored, "a turn that only read has nothing to restore")
	assert.Empty(t, history(t, branch.Session))
}

func TestPatchUndoRefusesWhatItCannotDoExactly(t *testing.T) {
	write := call("write_file", `{"path":"a","content":"agent"}`)
	p := newProject(t, write, say("done"), call("write_file", `{"path":"secret","content":"s"}`), say("done"), write, say("done"))
	p.write(".gitignore", "secret\n")
	s := start(t, p.cfg, host.SessionOptions{})
	send(t, s, "edit a")
	p.write("a", "user")
	p.write("b", "user")
	before := p.files()
	assert.Equal(t, &workspace.RefusedError{Code: workspace.RefusalWorkspaceChanged, Paths: []string{"a"}}, refusal(t, s))
	assert.Equal(t, before, p.files())

	send(t, s, "write an ignored file")
	assert.Equal(t, workspace.RefusalPathNotSnapshotted, refusal(t, s).Code)

	bare := p.cfg
	bare.Workspace = nil
	elsewhere := reopen(t, bare, s.ID())
	send(t, elsewhere, "edit a without snapshots")
	assert.Equal(t, workspace.RefusalWorkspaceUnavailable, refusal(t, elsewhere).Code)
	assert.Equal(t, workspace.RefusalRestorePointUnavailable, refusal(t, s).Code)

	rows, err := s.Host().ListSessions(t.Context(), host.Filter{})
	require.NoError(t, err)
	assert.Len(t, rows, 1, "a refusal makes no session")
}

func TestAForkAtAnyTurnCanGoOnAndLeavesTheSource(t *testing.T) {
	home := t.TempDir()
	model := streamtest.NewFunc(func(req llm.Request) streamtest.Reply {
		if last := req.Messages[len(req.Messages)-1]; len(req.Tools) > 0 && last.Role == llm.RoleUser {
			return calls(call("read", `{"pad":"`+strings.Repeat("p", 500)+`"}`), call("write", "{}"))
		}
		return say("fine")
	})
	s := start(t, host.Config{Store: files(t, home), Model: model, Tools: new(toolbox).tools(), CompactAt: 2000}, host.SessionOptions{Policy: approval.PolicyTrusted})
	for i := range 6 {
		send(t, s, fmt.Sprint("turn ", i))
	}
	path := filepath.Join(home, "sessions", s.ID()+".jsonl")
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(source), `"type":"compact"`)

	all := append(turns(t, s), transcript.Turn{})
	for i, turn := range all[:6] {
		branch, err := s.Fork(t.Context(), turn.ID)
		require.NoError(t, err)
		assert.Equal(t, all[i+1].UserText, branch.OriginalText)
		assert.Equal(t, "did write", send(t, branch.Session, "go on").Results[1].Content)
		assert.Len(t, turns(t, branch.Session), i+2)
		assert.Equal(t, s.ID(), info(t, branch.Session).ForkedFrom)
	}
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, source, after)
}

func TestAForkDoesNotCountItsSourcesTokens(t *testing.T) {
	s := start(t, host.Config{Model: streamtest.New(costing(say("a"), 100), costing(say("b"), 5))}, host.SessionOptions{})
	send(t, s, "one")
	branch, err := s.Fork(t.Context(), "")
	require.NoError(t, err)
	send(t, branch.Session, "two")
	usage, err := s.Host().Transcripts().GlobalUsage(t.Context(), transcript.Filter{})
	require.NoError(t, err)
	assert.Equal(t, []int64{100, 5, 105}, []int64{info(t, s).Spent.Tokens, info(t, branch.Session).Spent.Tokens, usage.Total.TotalTokens})
}

func TestARefusedRetryNamesItsCauseAndMakesNoBranch(t *testing.T) {
	h := open(t, host.Config{Model: echo()})
	s, err := h.NewSession(t.Context(), host.SessionOptions{})
	require.NoError(t, err)
	send(t, s, "one")
	for cause, opts := range map[string]host.RetryOptions{"the message is empty": {Prompt: " \n"}, "turn nope: not found": {TurnID: "nope"}} {
		_, _, err := s.Retry(t.Context(), opts)
		require.ErrorContains(t, err, cause)
	}
	all, err := h.Sessions().List(t.Context(), session.Filter{})
	require.NoError(t, err)
	require.Len(t, all, 1)
}

func TestRetrySendsTheDroppedTextOrANewOne(t *testing.T) {
	s := start(t, host.Config{Model: echo()}, host.SessionOptions{})
	send(t, s, "one")
	send(t, s, "two")
	for want, opts := range map[string]host.RetryOptions{
		"user: one,assistant: ok,user: two,assistant: ok": {},
		"user: other,assistant: ok":                       {Depth: 1, Prompt: "other"},
		"user: one,assistant: ok":                         {TurnID: turns(t, s)[0].ID},
	} {
		branch, turn, err := s.Retry(t.Context(), opts)
		require.NoError(t, err)
		finish(t, turn)
		assert.Equal(t, want, strings.Join(history(t, branch.Session), ","))
	}
	_, _, err := s.Retry(t.Context(), host.RetryOptions{Depth: 2})
	require.ErrorContains(t, err, "cannot drop 3 of its 2 turns")
}

func TestOnlyAForkMayRunBesideATurnAndOnlyOneAtATime(t *testing.T) {
	var box toolbox
	var s *host.Session
	var second error
	during := host.Hook{SessionStart: func(context.Context, session.Session) error {
		if s != nil {
			_, second = s.Fork(t.Context(), "")
		}
		return nil
	}}
	s = start(t, host.Config{Model: streamtest.New(say("ok"), call("wait", "{}")), Tools: box.tools(), Hooks: []host.Hook{during}}, host.SessionOptions{})
	send(t, s, "one")
	done := background(s.Send(t.Context(), "two"))
	<-box.waiting

	_, err := s.Undo(t.Context(), host.UndoOptions{})
	require.ErrorIs(t, err, sessioncore.ErrBusy)
	branch, err := s.Fork(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, "two", branch.OriginalText)
	require.ErrorIs(t, second, sessioncore.ErrBusy)
	_, err = s.Fork(t.Context(), turns(t, s)[1].ID)
	require.ErrorIs(t, err, sessioncore.ErrState)

	require.NoError(t, s.Interrupt(t.Context()))
	require.ErrorIs(t, <-done, sessioncore.ErrInterrupted)
}
