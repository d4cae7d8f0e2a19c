package host_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/ideindex"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
)

func echo() *streamtest.Model {
	return streamtest.NewFunc(func(llm.Request) streamtest.Reply { return say("ok") })
}

func TestTheNextSessionRecallsWhatWasLearnedOnce(t *testing.T) {
	home, model := t.TempDir(), echo()
	for _, text := range []string{"I prefer tabs over spaces", "Format this file"} {
		s := start(t, host.Config{Store: files(t, home), Model: model}, host.SessionOptions{AgentID: "coder"})
		send(t, s, text)
		send(t, s, "thanks")
		_, err := s.End(t.Context(), host.EndOptions{})
		require.NoError(t, err)
		require.ErrorIs(t, failure(s.Send(t.Context(), "more")), sessioncore.ErrState)
	}
	recalled := strings.Join(outline(lastRequest(model).Messages), "\n")
	assert.Equal(t, 1, strings.Count(recalled, "I prefer tabs over spaces"))

	for agent, memory := range map[string]host.MemoryConfig{"writer": {}, "coder": {NoRecall: true}} {
		s := start(t, host.Config{Store: files(t, home), Model: model, Memory: memory}, host.SessionOptions{AgentID: agent})
		send(t, s, "tabs?")
		assert.Equal(t, []string{"user: tabs?"}, outline(lastRequest(model).Messages))
		counts, err := s.Host().Memory().Counts(t.Context(), memstore.Filter{})
		require.NoError(t, err)
		assert.Equal(t, 1, counts.Total)
	}
}

func TestAFailedConsolidationDoesNotKeepASessionOpen(t *testing.T) {
	s := start(t, host.Config{Model: echo()}, host.SessionOptions{})
	send(t, s, "I prefer tea")
	result, err := s.End(t.Context(), host.EndOptions{Consolidate: host.ConsolidateOptions{Scope: memstore.ScopeUser}})
	require.NoError(t, err)
	require.ErrorIs(t, result.ConsolidateErr, sessioncore.ErrInvalid)
	assert.Equal(t, session.StatusClosed, info(t, s).Status)
}

func TestSessionHooksCanRefuse(t *testing.T) {
	refuse := func(id string) func(context.Context, session.Session) error {
		return func(_ context.Context, s session.Session) error {
			if s.ID == id {
				return errors.New("no")
			}
			return nil
		}
	}
	s := start(t, host.Config{Hooks: []host.Hook{{SessionStart: refuse("unborn"), SessionEnd: refuse("undying")}}}, host.SessionOptions{ID: "undying"})
	_, err := s.End(t.Context(), host.EndOptions{})
	require.ErrorIs(t, err, sessioncore.ErrDenied)
	assert.Equal(t, session.StatusIdle, info(t, s).Status)

	_, err = s.Host().NewSession(t.Context(), host.SessionOptions{ID: "unborn"})
	require.ErrorIs(t, err, sessioncore.ErrDenied)
	_, err = s.Host().Session(t.Context(), "unborn")
	require.ErrorIs(t, err, sessioncore.ErrNotFound)
}

func TestAWaitForApprovalIsNotParkedButIdlenessIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var box toolbox
		var s *host.Session
		slow := approval.ConfirmerFunc(func(context.Context, approval.Prompt) (bool, error) {
			time.Sleep(time.Hour)
			assert.Equal(t, session.StatusRunning, info(t, s).Status)
			return true, nil
		})
		model := streamtest.New(call("write", "{}"), say("ok"), say("awake"))
		s = start(t, host.Config{Model: model, Tools: box.tools(), Confirmer: slow, ApprovalTimeout: 2 * time.Hour}, host.SessionOptions{})
		send(t, s, "go")
		assert.Len(t, box.runs(), 1)

		time.Sleep(session.DefaultIdleThreshold + 2*session.DefaultScanInterval)
		assert.Equal(t, session.StatusParked, info(t, s).Status)
		send(t, s, "wake up")
		assert.Len(t, lastRequest(model).Messages, 5)
	})
}

func TestASendThatRacesAParkIsNotLost(t *testing.T) {
	home := t.TempDir()
	s := start(t, host.Config{Store: files(t, home), Model: echo()}, host.SessionOptions{})
	other := reopen(t, host.Config{Store: files(t, home)}, s.ID())
	for range 25 {
		var wg sync.WaitGroup
		wg.Go(func() {
			if err := other.Park(t.Context()); err != nil {
				assert.ErrorIs(t, err, sessioncore.ErrBusy)
			}
		})
		send(t, s, "hi")
		wg.Wait()
	}
	assert.Len(t, history(t, s), 50)
}

func TestIdleSessionsCostNoGoroutine(t *testing.T) {
	h := open(t, host.Config{Model: echo()})
	before := runtime.NumGoroutine()
	for range 200 {
		s, err := h.NewSession(t.Context(), host.SessionOptions{})
		require.NoError(t, err)
		send(t, s, "hi")
	}
	assert.Less(t, runtime.NumGoroutine()-before, 50)
}

func TestSessionsOfTheJavaScriptToolsGoOn(t *testing.T) {
	model := echo()
	h := open(t, host.Config{Store: files(t, fixtures.Copy(t, "home")), Model: model, Memory: host.MemoryConfig{NoRecall: true}})
	for id, want := range map[string]struct {
		messages int
		policy   approval.Policy
		chain    transcript.ChainStatus
	}{
		"session-legacy-1":      {4, approval.PolicyAutopilot, transcript.ChainPartial},
		"session-chained-1":     {5, approval.PolicyStrict, transcript.ChainVerified},
		"sess_00c0ffee00c0ffee": {1, approval.PolicyTrusted, transcript.ChainVerified},
	} {
		s, err := h.Session(t.Context(), id)
		require.NoError(t, err)
		send(t, s, "go on")
		assert.Len(t, lastRequest(model).Messages, want.messages, id)
		assert.Equal(t, want.policy, info(t, s).Policy, id)
		verdict, err := h.Transcripts().Verify(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, want.chain, verdict.Status, id)
	}
}

func TestOpenSessionMakesOrAdjusts(t *testing.T) {
	h := open(t, host.Config{Policy: approval.PolicyTrusted})
	for _, tc := range []struct {
		opts    host.SessionOptions
		mode    approval.Mode
		policy  approval.Policy
		posture approval.Posture
	}{
		{host.SessionOptions{}, approval.ModeAgent, approval.PolicyTrusted, approval.PostureAsk},
		{host.SessionOptions{Mode: approval.ModePlan}, approval.ModePlan, approval.PolicyTrusted, approval.PostureAsk},
		{host.SessionOptions{Posture: approval.PostureFullAccess}, approval.ModePlan, approval.PolicyAutopilot, approval.PostureFullAccess},
		{host.SessionOptions{Mode: approval.ModeOperate}, approval.ModeOperate, approval.PolicyAutopilot, approval.PostureFullAccess},
	} {
		tc.opts.ID = "one"
		s, err := h.OpenSession(t.Context(), tc.opts)
		require.NoError(t, err)
		got := info(t, s)
		assert.Equal(t, []any{tc.mode, tc.policy, tc.posture}, []any{got.Mode, got.Policy, got.Posture})
	}
}

func TestTheIndexFollowsASessionUntilItIsRemoved(t *testing.T) {
	home := t.TempDir()
	index := adapters.NewIDEIndex(home, adapters.IDEIndexOptions{})
	require.NoError(t, index.Upsert(t.Context(), ideindex.Record{ID: "theirs", Title: "From another IDE"}))
	var h *host.Host
	status := func(search string) ideindex.Status {
		rows, err := h.ListSessions(t.Context(), host.Filter{AllSources: true, Search: search})
		if !assert.NoError(t, err) || len(rows) != 1 {
			return ""
		}
		return rows[0].Status
	}
	h = open(t, host.Config{
		Store: files(t, home), Index: index, Tools: new(toolbox).tools(), Model: streamtest.New(call("write", "{}"), say("ok")),
		Confirmer: approval.ConfirmerFunc(func(context.Context, approval.Prompt) (bool, error) {
			return status("refactor") == ideindex.StatusWaitingApproval, nil
		}),
	})
	s, err := h.NewSession(t.Context(), host.SessionOptions{Title: "Refactor", Policy: approval.PolicyStrict})
	require.NoError(t, err)
	assert.False(t, send(t, s, "go").Results[0].IsError)
	assert.Equal(t, ideindex.StatusCompleted, status("refactor"))
	require.NoError(t, h.RenameSession(t.Context(), s.ID(), "Quux"))
	require.Error(t, failure(s.Send(t.Context(), "off script")))
	assert.Equal(t, ideindex.StatusErrored, status("quux"))

	require.NoError(t, h.RemoveSession(t.Context(), s.ID()))
	require.NoError(t, h.RemoveSession(t.Context(), "theirs"))
	require.ErrorIs(t, h.RemoveSession(t.Context(), s.ID()), sessioncore.ErrNotFound)
	rows, err := h.ListSessions(t.Context(), host.Filter{AllSources: true})
	require.NoError(t, err)
	assert.Empty(t, rows)
	_, err = h.Approvals().Get(t.Context(), s.ID())
	require.ErrorIs(t, err, sessioncore.ErrNotFound)
}

func TestAnUnreadableTranscriptCanBeRemoved(t *testing.T) {
	home := t.TempDir()
	path := filepath.Join(home, "sessions", "wide.jsonl")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte("\xff\xfe{\x00}\x00"), 0o600))
	require.NoError(t, open(t, host.Config{Store: files(t, home)}).RemoveSession(t.Context(), "wide"))
	require.NoFileExists(t, path)
}

func TestABrokenIndexFailsNoTurn(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "ide"), []byte("a file, not a folder"), 0o600))
	var logged bytes.Buffer
	s := start(t, host.Config{
		Model: echo(), Index: adapters.NewIDEIndex(home, adapters.IDEIndexOptions{}), Logger: slog.New(slog.NewTextHandler(&logged, nil)),
	}, host.SessionOptions{})
	send(t, s, "hi")
	require.NoError(t, s.Host().Close())
	assert.Contains(t, logged.String(), "could not update the IDE index")
}
