package planmode_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/planmode"
)

func TestExecuteFollowsDependenciesThroughTheGate(t *testing.T) {
	l := newLoop(t, planmode.Options{})
	l.draft(step("a", "{}"), step("b", `{"b":1}`), step("c", `{"fail":true}`), step("d", "{}", "c"), step("e", "{}", "d"))
	l.ok(l.UpdateStep(l.ctx, sid, step("a", `{"a":1}`, "b")))
	l.approve()
	require.ErrorIs(t, errOf(l.ExecuteStep(l.ctx, sid, "a", l.run)), sessioncore.ErrState)
	require.Equal(t, planmode.StateFailed, l.ok(l.Execute(l.ctx, sid, l.run)).State)
	require.Equal(t, []string{`{"b":1}`, `{"a":1}`, `{"fail":true}`}, l.ran)
	require.Equal(t, []string{"completed", "completed", "failed", "failed", "failed"}, l.statuses())
	require.Zero(t, l.asked)
}

func TestEachChangeIsAnnouncedOnce(t *testing.T) {
	l := newLoop(t, planmode.Options{})
	ctx, cancel := context.WithCancel(l.ctx)
	events := l.Subscribe(ctx)
	l.approve(step("a", "{}"))
	l.ok(l.Execute(l.ctx, sid, l.run))
	cancel()
	var got []string
	for ev, err := range events {
		require.NoError(t, err)
		got = append(got, string(ev.Type)+" "+string(ev.Plan.State))
	}
	require.Equal(t, []string{"entered analyzing", "modified analyzing", "approved approved", "step_started executing", "step_settled completed"}, got)
}

func TestWhatARunnerCanDo(t *testing.T) {
	l := newLoop(t, planmode.Options{})
	l.approve(step("a", `{"a":1}`), step("b", `{"b":1}`), step("c", `{"c":1}`), step("d", `{"d":1}`))

	p := l.ok(l.Execute(l.ctx, sid, func(ctx context.Context, call llm.ToolCall) llm.ToolResult {
		require.ErrorIs(t, errOf(l.Execute(ctx, sid, l.run)), sessioncore.ErrBusy)
		require.NoError(t, l.Release(ctx, l.check(through(call))))
		return call.Fail("no snapshot")
	}))
	require.True(t, p.Paused)
	require.Equal(t, planmode.StepApproved, p.Steps[0].Status)
	l.ok(l.Resume(l.ctx, sid))

	p = l.ok(l.ExecuteStep(l.ctx, sid, "b", func(context.Context, llm.ToolCall) llm.ToolResult { panic("boom") }))
	require.Contains(t, p.Steps[1].Error, "boom")

	ctx, cancel := context.WithCancel(l.ctx)
	require.ErrorIs(t, errOf(l.Execute(ctx, sid, func(ctx context.Context, call llm.ToolCall) llm.ToolResult {
		cancel()
		l.now = l.now.Add(time.Second)
		call.Args = []byte(`{"changed by":"a hook"}`)
		return l.run(ctx, call)
	})), context.Canceled)
	require.Equal(t, 1, l.asked)
	require.Equal(t, time.Second, l.plan().Steps[0].Duration())

	l.ok(l.Execute(l.ctx, sid, func(ctx context.Context, _ llm.ToolCall) llm.ToolResult {
		l.ok(l.Reject(ctx, sid, planmode.Rejection{}))
		return llm.ToolResult{}
	}))
	require.Equal(t, []string{"completed", "failed", "completed", "rejected"}, l.statuses())
}

func onFiles(t *testing.T, home string) *loop {
	files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, files.Close()) })
	return newLoop(t, planmode.Options{Store: files})
}

// executeAsChild logs each step's arguments, pauses in one step and dies in another.
func executeAsChild(t *testing.T, home string) {
	l := onFiles(t, home)
	log, err := os.OpenFile(filepath.Join(home, "ran"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	l.ok(l.Recover(l.ctx, sid))
	l.ok(l.Resume(l.ctx, sid))
	l.ok(l.Execute(l.ctx, sid, func(ctx context.Context, call llm.ToolCall) llm.ToolResult {
		_, err := log.Write(call.Args)
		require.NoError(t, err)
		switch string(call.Args) {
		case `{"pause":1}`:
			l.ok(onFiles(t, home).Pause(ctx, sid))
		case `{"die":1}`:
			os.Exit(3)
		}
		return l.run(ctx, call)
	}))
	require.NoError(t, log.Close())
}

func TestAPlanContinuesInNewProcessesWithoutRepeatingAStep(t *testing.T) {
	if home := os.Getenv("PLANMODE_TEST_HOME"); home != "" {
		executeAsChild(t, home)
		return
	}
	home := t.TempDir()
	l := onFiles(t, home)
	l.approve(step("a", `{"a":1}`), step("b", `{"pause":1}`), step("c", `{"die":1}`), step("d", `{"d":1}`, "c"), step("e", `{"e":1}`))
	for _, want := range []struct {
		exit     int
		statuses []string
	}{
		{0, []string{"completed", "completed", "approved", "approved", "approved"}},
		{3, []string{"completed", "completed", "executing", "approved", "approved"}},
		{0, []string{"completed", "completed", "failed", "failed", "completed"}},
	} {
		cmd := exec.CommandContext(l.ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "PLANMODE_TEST_HOME="+home)
		out, err := cmd.CombinedOutput()
		require.Equal(t, want.exit, cmd.ProcessState.ExitCode(), "%v: %s", err, out)
		require.Equal(t, want.statuses, l.statuses())
	}
	require.Contains(t, l.plan().Steps[2].Error, "outcome unknown")
	ran, err := os.ReadFile(filepath.Join(home, "ran"))
	require.NoError(t, err)
	require.Equal(t, `{"a":1}{"pause":1}{"die":1}{"e":1}`, string(ran))
}
